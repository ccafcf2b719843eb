package ports

import (
	"maps"
	"net"
	"os"
	"testing"
)

func TestParseListeningSocketsOmitsConnections(t *testing.T) {
	const table = `  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode
   0: 0100007F:1F91 00000000:0000 0A 00000000:00000000 00:00000000 00000000     0        0 4711 1 0000000000000000 100 0 0 10 0
   1: 0100007F:1F91 0100007F:D2F0 01 00000000:00000000 00:00000000 00000000     0        0 4712 1 0000000000000000 20 4 30 10 -1
   2: 0100007F:1F92 00000000:0000 0A`
	expected := map[string]bool{"socket:[4711]": true}
	if got := parseListeningSockets(table); !maps.Equal(got, expected) {
		t.Errorf("parseListeningSockets() = %v, expected %v", got, expected)
	}
}

func TestProcfsListerFindsAListener(t *testing.T) {
	server, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	port := server.Addr().(*net.TCPAddr).Port
	if listener, _ := FindListener(NewProcfsLister(t.Context())(os.Getpid()), port); listener.PID != os.Getpid() {
		t.Errorf("the listener on port %d has pid %d, expected %d", port, listener.PID, os.Getpid())
	}
}
