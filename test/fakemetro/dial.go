package fakemetro

import (
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// DialContinuously connects to a loopback port in a loop until stop is called or the test ends. The test fails if a
// connection fails.
func DialContinuously(t testing.TB, port int) (stop func()) {
	// The pause is far shorter than a close and a bind by two processes, and leaves CPU time for the server's start.
	const pause = 50 * time.Microsecond
	var isStopped atomic.Bool
	var task sync.WaitGroup
	task.Go(func() {
		for dialCount := 0; !isStopped.Load(); dialCount++ {
			conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(port))
			if err != nil {
				t.Errorf("connection %d to port %d failed: %v", dialCount, port, err)
				return
			}
			_ = conn.(*net.TCPConn).SetLinger(0) // sockets in TIME_WAIT would exhaust the ephemeral ports
			_ = conn.Close()
			time.Sleep(pause)
		}
	})
	stop = func() {
		isStopped.Store(true)
		task.Wait()
	}
	t.Cleanup(stop)
	return stop
}
