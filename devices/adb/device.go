package adb

import (
	"context"
	"errors"
	"io"

	"rnws/devices"
)

// Device is a handle for one device of an adb server.
type Device struct {
	Serial string
	server *Server
}

// Device returns a handle without connecting. Device commands never start the server, because a new server would not
// list the device yet.
func (s *Server) Device(serial string) Device { return Device{Serial: serial, server: s} }

// openService connects to service on the device.
func (d Device) openService(ctx context.Context, service string) (*conn, error) {
	if d.Serial == "" {
		// The server would interpret an empty serial as any device.
		return nil, devices.ErrNotReady.New("the device serial is empty").WithNext("rnws devices")
	}
	c, err := d.server.dial(ctx)
	if err != nil {
		return nil, err
	}
	err = c.requestService("host:transport:" + d.Serial)
	if err == nil {
		err = c.requestService(service) // fails with "closed" or "offline" if the device has just disconnected
	}
	if errors.Is(err, devices.ErrCommand) {
		err = devices.ErrNotReady.New("device %s is unreachable: %s", d.Serial, err.Error()).WithNext("rnws devices")
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// ExecRaw runs commandLine on a raw terminal, which some programs require. Their stderr is mixed into the output, and
// there is no exit code.
func (d Device) ExecRaw(ctx context.Context, commandLine string) (io.ReadCloser, error) {
	c, err := d.openService(ctx, "exec:"+commandLine)
	if err != nil {
		return nil, err
	}
	return c, nil
}
