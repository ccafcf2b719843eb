package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rnws/test/await"
)

// Phone is a handle of a running test/phone process. A CDP request that would
// crash or corrupt a real Hermes runtime fails the test that started the process.
type Phone struct {
	*phoneProcess
	t testing.TB
}

// phoneProcess is the state that all handles of one phone share.
type phoneProcess struct {
	cmd    *exec.Cmd
	stdin  io.Writer
	stderr bytes.Buffer
	exited chan struct{}

	bootCount       atomic.Int64
	lastRequestID   atomic.Int64
	pendingRequests sync.Map // request ID → chan phoneMessage
}

// phoneMessage is one line of the phone's stdout: an event or the response to a command.
type phoneMessage struct {
	ID                    int64
	Event, Message, Error string
	Result                json.RawMessage
}

// StartPhone starts a phone that loads its app from the Metro on port, and waits until the app has booted.
func (env *Env) StartPhone(port int, flags ...string) *Phone {
	env.T.Helper()
	phone := StartPhone(env.T, append([]string{"--port", strconv.Itoa(port)}, flags...)...)
	env.WaitForBoots(phone, 1)
	return phone
}

// WaitForBoots waits until the phone's BootCount is at least count.
func (env *Env) WaitForBoots(phone *Phone, count int) {
	env.T.Helper()
	const bootTimeout = 5 * time.Minute // the first boot may have to bundle with a cold cache
	await.UntilWithTimeout(env.T, fmt.Sprint("the boot count is at least ", count), bootTimeout, func() (int, bool) {
		bootCount := phone.BootCount()
		return bootCount, bootCount >= count || phone.hasExited()
	})
	if phone.hasExited() {
		env.T.Fatalf("the phone exited before boot %d; stderr:\n%s", count, &phone.stderr)
	}
}

// StartPhone starts a phone process, and kills it when t ends.
func StartPhone(t testing.TB, flags ...string) *Phone {
	t.Helper()
	return StartPhoneWithNode(t, []string{"node"}, flags...)
}

// StartPhoneWithNode is like StartPhone. nodeCommand is the command line that runs Node, with any engine flags.
func StartPhoneWithNode(t testing.TB, nodeCommand []string, flags ...string) *Phone {
	t.Helper()
	phone := &Phone{t: t, phoneProcess: &phoneProcess{exited: make(chan struct{})}}
	phone.cmd = exec.Command(nodeCommand[0], slices.Concat(nodeCommand[1:], []string{filepath.Join(GetRepoRoot(), "test", "phone", "main.js"), "--control"}, flags)...)
	phone.cmd.Stderr = &phone.stderr
	phone.stdin, _ = phone.cmd.StdinPipe() // both calls fail only if the stream is already set
	stdout, _ := phone.cmd.StdoutPipe()
	if err := phone.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go phone.readMessages(stdout)
	t.Cleanup(phone.Kill)
	return phone
}

// ForTest returns a handle of the same phone whose commands report failures to the subtest t.
func (p *Phone) ForTest(t testing.TB) *Phone { return &Phone{phoneProcess: p.phoneProcess, t: t} }

func (p *Phone) readMessages(stdout io.Reader) {
	defer close(p.exited)
	defer p.cmd.Wait() //nolint:errcheck // the process normally exits by Kill
	decoder := json.NewDecoder(stdout)
	for {
		var message phoneMessage
		if decoder.Decode(&message) != nil {
			return
		}
		if responses, ok := p.pendingRequests.LoadAndDelete(message.ID); ok {
			responses.(chan phoneMessage) <- message
		}
		switch message.Event {
		case "booted":
			p.bootCount.Add(1)
		case "violation":
			p.t.Errorf("a CDP request violated a Hermes constraint: %s", message.Message)
		}
	}
}

func (p *Phone) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// PID returns the ID of the phone's process.
func (p *Phone) PID() int { return p.cmd.Process.Pid }

// BootCount returns how many times the app has started or reloaded.
func (p *Phone) BootCount() int { return int(p.bootCount.Load()) }

// Kill kills the phone process, which gets no chance to close its connections, and waits until it exits.
func (p *Phone) Kill() {
	_ = p.cmd.Process.Kill() // the process may have exited already
	<-p.exited
}

// SendCommand sends a control command that must succeed, and returns its result as JSON.
func (p *Phone) SendCommand(command string, fields map[string]any) string {
	p.t.Helper()
	id := p.lastRequestID.Add(1)
	responses := make(chan phoneMessage, 1)
	p.pendingRequests.Store(id, responses)
	request := map[string]any{"id": id, "do": command}
	maps.Copy(request, fields)
	_ = json.NewEncoder(p.stdin).Encode(request) // the select below reports a process that has exited
	select {
	case response := <-responses:
		if response.Error != "" {
			p.t.Fatalf("phone command %q failed: %s", command, response.Error)
		}
		return string(response.Result)
	case <-p.exited:
		p.t.Fatalf("the phone exited during command %q; stderr:\n%s", command, &p.stderr)
		return ""
	}
}

// Eval runs code in the app without using the debugger connection, and returns the value as JSON.
func (p *Phone) Eval(code string) string {
	p.t.Helper()
	return p.SendCommand("eval", map[string]any{"code": code})
}

// Tap taps the element with testID.
func (p *Phone) Tap(testID string) {
	p.t.Helper()
	p.SendCommand("tap", map[string]any{"testID": testID})
}
