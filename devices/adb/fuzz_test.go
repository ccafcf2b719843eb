package adb

import (
	"bytes"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

func FuzzList(f *testing.F) {
	f.Add("emulator-5554  device product:sdk model:Pixel_9 transport_id:1\nadb-1 (2)._tcp unauthorized\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, entry := range parseList(text) {
			if entry.Serial == "" || entry.State == "" || !strings.Contains(text, entry.Serial) {
				t.Errorf("parseList(%q) returned %+v, expected a valid entry", text, entry)
			}
		}
	})
}

func FuzzAddress(f *testing.F) {
	f.Add("tcp:[::1]:5037")
	f.Add("localfilesystem:/tmp/adb")
	f.Fuzz(func(t *testing.T, spec string) {
		got, err := parseAddress(func(name string) string { return map[string]string{"ADB_SERVER_SOCKET": spec}[name] })
		if err == nil && got.network == "tcp" {
			if _, _, err := net.SplitHostPort(got.target); err != nil {
				t.Errorf("parseAddress(%q) target = %q, expected HOST:PORT: %v", spec, got.target, err)
			}
		}
	})
}

func FuzzStatus(f *testing.F) {
	f.Add([]byte("MARK1\nMA"), byte(127))
	f.Fuzz(func(t *testing.T, stdoutBytes []byte, exitCode byte) {
		const marker = "MARKOFTHISSHELL"
		text := fmt.Appendf(slices.Clone(stdoutBytes), "%s%d\n", marker, exitCode)
		if prefix, got, isFound := cutExitCode(text, marker); !isFound || got != int(exitCode) || !bytes.Equal(prefix, stdoutBytes) {
			t.Errorf("cutExitCode(%q) = %q, %d, %t, expected %q, %d, true", text, prefix, got, isFound, stdoutBytes, exitCode)
		}
		if _, _, isFound := cutExitCode(text[:len(text)-1], marker); isFound {
			t.Errorf("cutExitCode(%q) found an exit code, expected none without the newline", text[:len(text)-1])
		}
	})
}

func FuzzReplies(f *testing.F) {
	f.Add([]byte("OKAY\x01\x02\x00\x00\x00hi\x03\x01\x00\x00\x00\x00"))
	f.Add([]byte("FAIL0004gone"))
	f.Fuzz(func(t *testing.T, reply []byte) {
		clientConn, serverConn := net.Pipe()
		defer serverConn.Close()
		c := newConn(t.Context(), clientConn)
		defer c.Close()
		c.Reset(bytes.NewReader(reply))
		if err := c.readStatus(); (err == nil) != bytes.HasPrefix(reply, []byte("OKAY")) {
			t.Errorf("readStatus error for reply %q = %v, expected nil only for OKAY", reply, err)
		}
		for {
			if _, data, err := c.readPacket(); err != nil {
				break
			} else if !bytes.Contains(reply, data) {
				t.Errorf("readPacket returned %q, which is not in the reply %q", data, reply)
			}
		}
	})
}
