package adb

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
)

// The packet types of the shell v2 protocol.
const (
	packetStdin = iota
	packetStdout
	packetStderr
	packetExit
	packetCloseStdin
)

const shellService = "shell,v2,raw:"

const (
	maxPacketBytes      = 1 << 20
	maxStdinPacketBytes = 4091 // Android 7 reads packets into 4 KiB
	maxStdoutBytes      = 64 << 20
	maxStderrBytes      = 16 << 10
)

// QuoteArgs returns a shell command line in which each of args is one word, regardless of its content.
func QuoteArgs(args ...string) string {
	const safeCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%"
	quotedArgs := slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.Trim(arg, safeCharacters) != "" {
			quotedArgs[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quotedArgs, " ")
}

// Result is the output and the exit code of a command.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// CombinedOutput returns stdout followed by stderr, trimmed.
func (r Result) CombinedOutput() string { return strings.TrimSpace(r.Stdout + "\n" + r.Stderr) }

// RunCommand runs one program and returns its stdout. A non-zero exit code is an error.
func (d Device) RunCommand(ctx context.Context, args ...string) (string, error) {
	result, err := d.RunShell(ctx, QuoteArgs(args...), nil)
	if err == nil && result.ExitCode != 0 {
		err = devices.ErrCommand.New("%s failed on %s with status %d: %s", args[0], d.Serial, result.ExitCode, result.CombinedOutput())
	}
	return result.Stdout, err
}

// RunShell runs commandLine, whose arguments must be quoted with QuoteArgs. If stdin is nil, later commands reuse the
// shell, so commandLine must not set variables or leave a process running.
func (d Device) RunShell(ctx context.Context, commandLine string, stdin []byte) (Result, error) {
	if err := validateCommandLine(commandLine); err != nil {
		return Result{}, err
	}
	stdout := &limitedBuffer{serial: d.Serial}
	if stdin == nil {
		return d.runInPooledShell(ctx, commandLine, stdout)
	}
	result, err := d.runInDedicatedShell(ctx, commandLine, stdin, stdout)
	result.Stdout = stdout.String()
	return result, err
}

// StreamShell is RunShell for a command that has a large output or runs until ctx is canceled.
func (d Device) StreamShell(ctx context.Context, commandLine string, stdout io.Writer) (Result, error) {
	if err := validateCommandLine(commandLine); err != nil {
		return Result{}, err
	}
	return d.runInDedicatedShell(ctx, commandLine, nil, stdout)
}

func validateCommandLine(commandLine string) error {
	if strings.Contains(commandLine, "\x00") {
		// The device would truncate the command line at the NUL, or drop the NUL.
		return apierror.InvalidInput.New("a device command cannot contain a NUL character")
	}
	return nil
}

// limitedBuffer collects a command's stdout, up to maxStdoutBytes.
type limitedBuffer struct {
	bytes.Buffer
	serial string
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.Len()+len(data) > maxStdoutBytes {
		return 0, devices.ErrCommand.New("a command on %s printed more than %d MiB", b.serial, maxStdoutBytes>>20)
	}
	return b.Buffer.Write(data)
}

func (d Device) runInDedicatedShell(ctx context.Context, commandLine string, stdin []byte, stdout io.Writer) (Result, error) {
	c, err := d.openService(ctx, shellService+commandLine)
	if err != nil {
		return Result{}, err
	}
	defer c.Close()
	if stdin != nil {
		// Write concurrently, because the command may print before it has read all of stdin. Closing the connection
		// ends the write. If the command exits early, the write fails and the exit code reports the outcome.
		go func() { _ = c.writeBytes(append(encodeStdinPackets(stdin), packetCloseStdin, 0, 0, 0, 0)) }()
	}
	var result Result
	for {
		if hasExited, err := c.receivePacket(&result, stdout); err != nil || hasExited {
			return result, err
		}
	}
}

// receivePacket reads one packet. It retains the last maxStderrBytes of stderr in result.
func (c *conn) receivePacket(result *Result, stdout io.Writer) (hasExited bool, err error) {
	packetType, data, err := c.readPacket()
	switch {
	case err != nil:
	case packetType == packetStdout:
		_, err = stdout.Write(data)
	case packetType == packetStderr:
		result.Stderr += string(data)
		result.Stderr = result.Stderr[max(0, len(result.Stderr)-maxStderrBytes):]
	case packetType == packetExit && len(data) > 0:
		result.ExitCode = int(data[0])
		hasExited = true
	}
	return hasExited, err
}

func (c *conn) readPacket() (packetType byte, data []byte, err error) {
	header, err := c.readBytes(5)
	if err != nil {
		return 0, nil, err
	}
	size := binary.LittleEndian.Uint32(header[1:])
	if size > maxPacketBytes {
		return 0, nil, c.newProtocolError(header)
	}
	data, err = c.readBytes(int(size))
	return header[0], data, err
}

func encodeStdinPackets(stdin []byte) (packets []byte) {
	for chunk := range slices.Chunk(stdin, maxStdinPacketBytes) {
		packets = append(binary.LittleEndian.AppendUint32(append(packets, packetStdin), uint32(len(chunk))), chunk...)
	}
	return packets
}
