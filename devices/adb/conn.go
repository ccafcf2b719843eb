package adb

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"

	"rnws/devices"
	"rnws/internal/apierror"
)

// maxRequestBytes is the largest length that fits in a request's four hex digits.
const maxRequestBytes = 0xffff

// conn is a connection for one adb service. Canceling its context closes it.
type conn struct {
	*bufio.Reader
	source            io.Reader // the input of readBytes: Reader, or a wrapper around Reader
	socket            net.Conn
	ctx               context.Context
	stopCloseOnCancel func() bool
}

func newConn(ctx context.Context, socket net.Conn) *conn {
	c := &conn{Reader: bufio.NewReader(socket), socket: socket}
	c.source = c.Reader
	c.closeOnCancel(ctx)
	return c
}

func (c *conn) closeOnCancel(ctx context.Context) {
	c.ctx = ctx
	c.stopCloseOnCancel = context.AfterFunc(ctx, func() { c.socket.Close() })
}

func (c *conn) Close() error {
	c.stopCloseOnCancel()
	return c.socket.Close()
}

// wrapIOError converts a read or write error to the context's error or ErrNotReady.
func (c *conn) wrapIOError(err error) error {
	if c.ctx.Err() != nil {
		return c.ctx.Err()
	}
	return devices.ErrNotReady.New("the connection through adb failed: %w", err).WithNext("rnws devices")
}

func (c *conn) writeBytes(data []byte) error {
	if _, err := c.socket.Write(data); err != nil {
		return c.wrapIOError(err)
	}
	return nil
}

func (c *conn) readBytes(size int) ([]byte, error) {
	data := make([]byte, size)
	if _, err := io.ReadFull(c.source, data); err != nil {
		return nil, c.wrapIOError(err)
	}
	return data, nil
}

// requestService requests service and waits for the server's status reply.
func (c *conn) requestService(service string) error {
	if len(service) > maxRequestBytes {
		return apierror.InvalidInput.New("the command has %d bytes, but adb accepts at most %d", len(service), maxRequestBytes)
	}
	if err := c.writeBytes(fmt.Appendf(nil, "%04x%s", len(service), service)); err != nil {
		return err
	}
	return c.readStatus()
}

func (c *conn) readStatus() error {
	statusWord, err := c.readBytes(4)
	switch {
	case err != nil || string(statusWord) == "OKAY":
		return err
	case string(statusWord) != "FAIL":
		return c.newProtocolError(statusWord)
	}
	reason, err := c.readString()
	if err != nil {
		return err
	}
	return devices.ErrCommand.New("adb: %s", reason)
}

// readString reads a string with a prefix of four hex digits that contains its length.
func (c *conn) readString() (string, error) {
	lengthPrefix, err := c.readBytes(4)
	if err != nil {
		return "", err
	}
	size, err := strconv.ParseUint(string(lengthPrefix), 16, 16)
	if err != nil {
		return "", c.newProtocolError(lengthPrefix)
	}
	data, err := c.readBytes(int(size))
	return string(data), err
}

func (c *conn) newProtocolError(data []byte) error {
	return devices.ErrCommand.New("%s replied %q, which is not adb's protocol", c.socket.RemoteAddr(), data).
		WithNext("check that the adb server, not another program, listens on that address")
}
