package ports

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// NewProcfsLister returns ListListeners for many processes on Linux. Each ListListeners call reads the kernel's TCP
// tables, which takes milliseconds, so the returned function reads them once and skips a process that does not listen.
func NewProcfsLister(ctx context.Context) func(pid int) []Listener {
	getListeningSockets := sync.OnceValue(func() map[string]bool {
		ipv4Table, _ := os.ReadFile("/proc/net/tcp") // ListListeners also finds nothing without it
		ipv6Table, _ := os.ReadFile("/proc/net/tcp6")
		return parseListeningSockets(string(ipv4Table) + string(ipv6Table))
	})
	return func(pid int) []Listener {
		directory := filepath.Join("/proc", strconv.Itoa(pid), "fd")
		descriptors, _ := os.ReadDir(directory) // the process may have exited
		isListening := slices.ContainsFunc(descriptors, func(descriptor os.DirEntry) bool {
			target, _ := os.Readlink(filepath.Join(directory, descriptor.Name()))
			return strings.HasPrefix(target, "socket:") && getListeningSockets()[target]
		})
		if !isListening {
			return nil
		}
		return ListListeners(ctx, pid)
	}
}

// parseListeningSockets returns the listening sockets of a table such as /proc/net/tcp, in the format of a descriptor's
// link target.
func parseListeningSockets(table string) map[string]bool {
	const stateField, inodeField, listenState = 3, 9, "0A"
	sockets := map[string]bool{}
	for line := range strings.Lines(table) {
		if fields := strings.Fields(line); len(fields) > inodeField && fields[stateField] == listenState {
			sockets["socket:["+fields[inodeField]+"]"] = true
		}
	}
	return sockets
}
