package adbtest

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"rnws/test/await"
	"rnws/test/require"
)

// Phone is test/phone as an Android device. Its README lists the flags and commands.
type Phone struct {
	*phoneProcess
	server *Server
}

// phoneProcess is the state that all handles of one phone share.
type phoneProcess struct {
	Serial string

	process *exec.Cmd
	stdin   io.WriteCloser
	lastID  atomic.Int64
	exited  chan struct{}

	mu    sync.Mutex // guards lines
	lines []outputLine
}

// ForTest returns a handle of the same phone that reports failures to t, for use in a subtest.
func (p *Phone) ForTest(t testing.TB) *Phone {
	return &Phone{phoneProcess: p.phoneProcess, server: p.server.ForTest(t)}
}

// outputLine is an event or a command's response.
type outputLine struct {
	Event, Message, Error string
	Port                  int
	ID                    int64
	Result                json.RawMessage
}

// Fields are the arguments of a command.
type Fields = map[string]any

// State is the reply to the state command.
type State struct {
	BootID, Front string
	Reverses      map[string]string
	Files         []string
	Apps          map[string]struct {
		PID, MetroPort      int
		Metro               string
		Prefs, Extras       map[string]string
		Granted, URLs, Keys []string
	}
}

// StartPhone starts a phone and connects it. A violation that it reports fails the test.
func (s *Server) StartPhone(flags ...string) *Phone {
	s.t.Helper()
	_, sourceFile, _, _ := runtime.Caller(0)
	args := append([]string{filepath.Join(filepath.Dir(sourceFile), "../phone/main.js"), "--adb-port", "0", "--control"}, flags...)
	p := &Phone{server: s, phoneProcess: &phoneProcess{process: exec.Command("node", args...), exited: make(chan struct{})}}
	p.process.Stderr = os.Stderr
	stdout, err := p.process.StdoutPipe()
	require.NoError(s.t, err)
	p.stdin, err = p.process.StdinPipe()
	require.NoError(s.t, err)
	require.NoError(s.t, p.process.Start())
	go p.readOutput(stdout)
	s.t.Cleanup(p.Close)

	p.Serial = fmt.Sprintf("127.0.0.1:%d", p.waitForLine("the phone listens", 1, func(l outputLine) bool { return l.Event == "listening" }).Port)
	p.connect(p.Serial, !slices.Contains(flags, "--unauthorized"))
	return p
}

func (p *Phone) readOutput(stdout io.Reader) {
	defer close(p.exited)
	for decoder := json.NewDecoder(stdout); ; {
		var event outputLine
		if decoder.Decode(&event) != nil {
			break
		}
		if event.Event == "violation" {
			p.server.t.Errorf("the phone reported a violation: %s", event.Message)
		}
		p.mu.Lock()
		p.lines = append(p.lines, event)
		p.mu.Unlock()
	}
	_ = p.process.Wait()
}

// Close stops the phone and waits for its process to exit.
func (p *Phone) Close() {
	p.stdin.Close()
	<-p.exited
}

// Connect reconnects the phone to the server, and returns when the phone accepts commands. After a disconnect or a
// reboot, the server's own reconnection can take 10 seconds.
func (p *Phone) Connect() {
	p.server.t.Helper()
	if strings.Contains(p.server.RunADB("devices"), p.Serial+"\t") {
		p.server.RunADB("disconnect", p.Serial)
	}
	p.connect(p.Serial, true)
}

// ConnectByWiFi opens a second connection to the server, and returns its serial.
func (p *Phone) ConnectByWiFi() (serial string) {
	p.server.t.Helper()
	serial = "127.0.0.1:" + p.SendCommand("wifi", nil)
	p.connect(serial, true)
	return serial
}

func (p *Phone) connect(serial string, isAuthorized bool) {
	p.server.t.Helper()
	state := map[bool]string{true: "device", false: "unauthorized"}[isAuthorized]
	await.Until(p.server.t, serial+" is listed as "+state, func() (string, bool) {
		// The exit status of adb connect is unreliable, so the device list is checked instead.
		_ = p.server.newCommand(p.server.t.Context(), "connect", serial).Run()
		deviceList := p.server.RunADB("devices")
		return deviceList, strings.Contains(deviceList, serial+"\t"+state)
	})
}

// waitForLine returns the nth output line, counting from 1, for which predicate is true.
func (p *Phone) waitForLine(description string, nth int, predicate func(outputLine) bool) outputLine {
	p.server.t.Helper()
	return await.Until(p.server.t, description, func() (outputLine, bool) {
		hasExited := false
		select {
		case <-p.exited:
			hasExited = true
		default:
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		var current outputLine
		matchCount := 0
		for _, current = range p.lines {
			if predicate(current) {
				matchCount++
			}
			if matchCount == nth {
				return current, true
			}
		}
		if hasExited {
			p.server.t.Fatalf("the phone exited (%s) before %s", p.process.ProcessState, description)
		}
		return current, false
	})
}

// RunADB is Server.RunADB for this phone.
func (p *Phone) RunADB(args ...string) string {
	p.server.t.Helper()
	return p.server.RunADB(append([]string{"-s", p.Serial}, args...)...)
}

// WaitForBoot waits until JavaScript has booted on this phone for the nth time, counting from 1.
func (p *Phone) WaitForBoot(nth int) {
	p.server.t.Helper()
	isBooted := func(l outputLine) bool { return l.Event == "booted" }
	p.waitForLine(fmt.Sprintf("an app has booted %d times", nth), nth, isBooted)
}

// SendCommand sends a command, which must succeed, and returns its result as JSON.
func (p *Phone) SendCommand(name string, fields Fields) string {
	p.server.t.Helper()
	id := p.lastID.Add(1)
	command := Fields{"id": id, "do": name}
	maps.Copy(command, fields)
	require.NoError(p.server.t, json.NewEncoder(p.stdin).Encode(command))
	reply := p.waitForLine("the phone responds to "+name, 1, func(l outputLine) bool { return l.ID == id })
	if reply.Error != "" {
		p.server.t.Fatalf("phone command %q failed: %s", name, reply.Error)
	}
	return string(reply.Result)
}

// Eval evaluates code in the foreground app, and returns its value as JSON.
func (p *Phone) Eval(code string) string {
	p.server.t.Helper()
	return p.SendCommand("eval", Fields{"code": code})
}

// GetState returns the state of the phone and its apps.
func (p *Phone) GetState() State {
	p.server.t.Helper()
	var state State
	require.NoError(p.server.t, json.Unmarshal([]byte(p.SendCommand("state", nil)), &state))
	return state
}

// WriteAPK writes a file that a phone can install. Its size requires several adb packets.
func WriteAPK(t testing.TB, id, host string) string {
	t.Helper()
	return WriteVersionedAPK(t, id, host, "")
}

// WriteVersionedAPK is WriteAPK for an app whose versionName is version.
func WriteVersionedAPK(t testing.TB, id, host, version string) string {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	manifest, err := archive.CreateHeader(&zip.FileHeader{Name: "AndroidManifest.xml", Method: zip.Store})
	require.NoError(t, err)
	_, err = fmt.Fprintf(manifest, "%*s<manifest package=%q host=%q version=%q/>", 600_000, "", id, host, version)
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	path := filepath.Join(t.TempDir(), "app debug.apk")
	require.NoError(t, os.WriteFile(path, content.Bytes(), 0o600))
	return path
}
