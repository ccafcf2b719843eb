//go:build unix

package portholder

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"rnws/locks"
)

const (
	socketName          = "handover.sock"
	maxSocketPathLength = 100 // macOS allows 103 bytes
)

// listenForHandover opens the control socket in a directory that only this user can access. Call cleanUp after closing
// the listener.
func listenForHandover(stateDir string) (listener net.Listener, content offer, cleanUp func(), err error) {
	path := filepath.Join(stateDir, socketName)
	cleanUp = func() {}
	if len(path) > maxSocketPathLength {
		directory, err := os.MkdirTemp("/tmp", "rnws-handover-")
		if err != nil {
			return nil, offer{}, nil, err
		}
		path = filepath.Join(directory, socketName)
		cleanUp = func() { _ = os.Remove(directory) }
	}
	if err = locks.RemoveFile(path); err == nil {
		listener, err = net.Listen("unix", path)
	}
	if err != nil {
		cleanUp()
	}
	return listener, offer{SocketPath: path}, cleanUp, err
}

// sendListener sends the descriptor of listener over conn.
func sendListener(conn net.Conn, listener *net.TCPListener) error {
	rawListener, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = rawListener.Control(func(descriptor uintptr) {
		_, _, sendErr = conn.(*net.UnixConn).WriteMsgUnix(handoverByte, syscall.UnixRights(int(descriptor)), nil)
	})
	return errors.Join(err, sendErr)
}
