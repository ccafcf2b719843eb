package adb

import (
	"errors"
	"io"
	"net"
	"testing"

	"rnws/devices"
)

func TestDisconnectionAtCommandStartReturnsErrNotReady(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if client, err := listener.Accept(); err == nil {
			defer client.Close()
			_, _ = io.WriteString(client, "OKAY"+"FAIL0006closed")
			_, _ = io.Copy(io.Discard, client)
		}
	}()
	server := &Server{address: address{network: "tcp", target: listener.Addr().String()}}
	if _, err := server.Device("phone").RunCommand(t.Context(), "true"); !errors.Is(err, devices.ErrNotReady) {
		t.Errorf("RunCommand error = %v, expected ErrNotReady", err)
	}
}
