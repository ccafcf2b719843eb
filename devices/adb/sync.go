package adb

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
	"time"

	"rnws/devices"
)

const (
	maxSyncChunkBytes = 64 << 10
	pushFileMode      = 0o100644
)

// PushFile writes content to path on the device.
func (d Device) PushFile(ctx context.Context, content io.Reader, path string) error {
	c, err := d.openService(ctx, "sync:")
	if err != nil {
		return err
	}
	defer c.Close()
	target := path + "," + strconv.Itoa(pushFileMode)
	if err := c.writeSyncFrame("SEND", len(target), []byte(target)); err != nil {
		return err
	}
	chunk := make([]byte, maxSyncChunkBytes)
	for {
		size, err := io.ReadFull(content, chunk)
		if size == 0 && errors.Is(err, io.EOF) {
			break
		}
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if c.writeSyncFrame("DATA", size, chunk[:size]) != nil {
			break // the device's reply, if any, contains the reason
		}
	}
	_ = c.writeSyncFrame("DONE", int(time.Now().Unix()), nil)
	return c.readPushReply(path)
}

func (c *conn) writeSyncFrame(id string, argument int, data []byte) error {
	return c.writeBytes(append(binary.LittleEndian.AppendUint32([]byte(id), uint32(argument)), data...))
}

func (c *conn) readPushReply(path string) error {
	reply, err := c.readBytes(8)
	if err != nil || string(reply[:4]) == "OKAY" {
		return err
	}
	size := binary.LittleEndian.Uint32(reply[4:])
	if string(reply[:4]) != "FAIL" || size > maxSyncChunkBytes {
		return c.newProtocolError(reply)
	}
	reason, err := c.readBytes(int(size))
	if err != nil {
		return err
	}
	return devices.ErrCommand.New("the device could not write %s: %s", path, reason)
}
