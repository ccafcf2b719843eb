package ports

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	psnet "github.com/shirou/gopsutil/v3/net"

	"rnws/lifecycle/process"
	"rnws/locks"
)

// Listener is a process that listens on a TCP port.
type Listener struct {
	locks.Identity // zero if the OS does not report the process
	Port           int
	IsExposed      bool // bound to a non-loopback address
}

// ListListeners returns the listening TCP ports of the process pid, or of all processes if pid is 0. Sockets that the
// OS does not report are omitted.
func ListListeners(ctx context.Context, pid int) []Listener {
	var sockets []psnet.ConnectionStat
	if pid == 0 {
		sockets, _ = psnet.ConnectionsWithContext(ctx, "tcp")
	} else {
		sockets, _ = psnet.ConnectionsPidWithContext(ctx, "tcp", int32(pid))
	}
	var listeners []Listener
	for _, socket := range sockets {
		if socket.Status != "LISTEN" {
			continue
		}
		identity, _ := locks.Identify(int(socket.Pid))
		ip, _ := netip.ParseAddr(socket.Laddr.IP) // lsof's "*" fails to parse, and so counts as non-loopback
		isExposed := !ip.IsLoopback()
		i := slices.IndexFunc(listeners, func(listener Listener) bool {
			return listener.Identity == identity && listener.Port == int(socket.Laddr.Port)
		})
		if i < 0 {
			listeners = append(listeners, Listener{identity, int(socket.Laddr.Port), isExposed})
		} else if isExposed {
			listeners[i].IsExposed = true
		}
	}
	return listeners
}

// FindListener returns the element of listeners on port. If there is none, it returns false and a Listener with only
// Port set.
func FindListener(listeners []Listener, port int) (Listener, bool) {
	i := slices.IndexFunc(listeners, func(listener Listener) bool { return listener.Port == port })
	if i >= 0 {
		return listeners[i], true
	}
	return Listener{Port: port}, false
}

// String returns the PID and the command line, for messages.
func (l Listener) String() string {
	if l.PID == 0 {
		return "owner unknown"
	}
	return fmt.Sprintf("pid %d: %.200s", l.PID, process.GetCommandLine(l.PID))
}
