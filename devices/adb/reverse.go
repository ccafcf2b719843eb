package adb

import (
	"context"
	"strconv"
	"strings"
)

// FormatTCPSpec returns the adb socket spec of a TCP port.
func FormatTCPSpec(port int) string { return "tcp:" + strconv.Itoa(port) }

// GetReversePort returns the host socket spec that the device's port is forwarded to, or "". A device loses its
// reverse ports whenever it reconnects.
func (d Device) GetReversePort(ctx context.Context, port int) (string, error) {
	c, err := d.openService(ctx, "reverse:list-forward")
	if err != nil {
		return "", err
	}
	defer c.Close()
	text, err := c.readString()
	for line := range strings.Lines(text) {
		if _, hostSpec, ok := strings.Cut(line, " "+FormatTCPSpec(port)+" "); ok {
			return strings.TrimSpace(hostSpec), nil
		}
	}
	return "", err
}

// SetReversePort forwards the device's port to hostSpec on the server's machine, or removes the forwarding if hostSpec
// is empty. Stop any app that uses the port first: newer servers abort when a device connects to a socket that has
// just been removed from their list.
func (d Device) SetReversePort(ctx context.Context, port int, hostSpec string) error {
	service := "reverse:forward:" + FormatTCPSpec(port) + ";" + hostSpec
	if hostSpec == "" {
		service = "reverse:killforward:" + FormatTCPSpec(port)
	}
	c, err := d.openService(ctx, service)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.readStatus()
}
