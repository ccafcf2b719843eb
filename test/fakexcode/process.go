package fakexcode

import (
	"encoding/json"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
)

// process is a real OS process, as a simulator's are. It exits when its input closes, so it cannot outlive the test.
type process struct {
	cmd   *exec.Cmd
	stdin io.Writer
}

func (x *Xcode) startProcess(cmd *exec.Cmd) *process {
	stdin, err := cmd.StdinPipe()
	x.reportError(err)
	x.reportError(cmd.Start())
	return &process{cmd, stdin}
}

func (x *Xcode) startIdleProcess() *process { return x.startProcess(exec.Command("cat")) }

func (p *process) pid() int { return p.cmd.Process.Pid }

func (p *process) kill() {
	if p != nil {
		_, _ = p.cmd.Process.Kill(), p.cmd.Wait() // both calls fail only if the process has exited
	}
}

func (a *app) stop() {
	a.process.kill()
	a.process = nil
}

// launch does nothing for a running app. A bare app reads its Metro address from args, or else from its defaults. With
// neither it loads no bundle, so that it never connects to an unrelated server on port 8081.
func (s *Simulator) launch(a *app, args []string) {
	if a.process != nil {
		return
	}
	address := s.defaults[[2]string{a.CFBundleIdentifier, "RCT_jsLocation"}]
	if i := slices.Index(args, "-RCT_jsLocation"); i >= 0 {
		address = args[i+1]
	}
	if a.Host != devices.BareApp {
		address = ""
	}
	if i := slices.Index(args, "--initialUrl"); i >= 0 && a.Host == devices.DevClient {
		address = strings.TrimPrefix(args[i+1], "http://")
	}
	s.loadBundle(a, &url.URL{Host: address})
}

// openURL does nothing if the scheme is not approved, where a real simulator would show a prompt.
func (s *Simulator) openURL(link string) response {
	u, err := url.Parse(link)
	if err != nil {
		return newFailure(22, "Invalid URL: "+link)
	}
	approvedApp := s.apps[s.defaults[[2]string{"com.apple.launchservices.schemeapproval", "com.apple.CoreSimulator.CoreSimulatorBridge-->" + u.Scheme}]]
	if approvedApp == nil || !approvedApp.handlesScheme(u.Scheme) {
		for _, a := range s.apps {
			if a.handlesScheme(u.Scheme) {
				return newSuccess("")
			}
		}
		if strings.HasPrefix(u.Scheme, "http") {
			return newSuccess("")
		}
		return newFailure(194, "An error was encountered processing the command (domain=NSOSStatusErrorDomain, code=-10814):\nSimulator device failed to open "+link+".")
	}
	s.actions = append(s.actions, "open "+approvedApp.CFBundleIdentifier+" "+link)
	metroURL, err := url.Parse(u.Query().Get("url"))
	switch {
	case approvedApp.Host == devices.ExpoGo:
		s.loadBundle(approvedApp, u)
	case approvedApp.Host == devices.DevClient && u.Host == "expo-development-client" && err == nil:
		s.loadBundle(approvedApp, metroURL)
	default:
		s.launch(approvedApp, nil)
	}
	return newSuccess("")
}

func (s *Simulator) loadBundle(a *app, metro *url.URL) {
	a.stop()
	a.port, _ = strconv.Atoi(metro.Port()) // 0 for an app with no Metro
	if a.port == 0 || !s.xcode.options.Phone {
		a.process = s.xcode.startIdleProcess()
		return
	}
	_, sourceFile, _, _ := runtime.Caller(0)
	cmd := exec.Command("node", append([]string{
		filepath.Join(filepath.Dir(sourceFile), "..", "phone", "main.js"), "--control", "--port", metro.Port(),
		"--app", a.CFBundleIdentifier, "--name", s.name, "--android-id", s.UDID,
	}, s.xcode.options.PhoneFlags...)...)
	log, logInput, err := os.Pipe()
	s.xcode.reportError(err)
	defer logInput.Close()
	events, err := cmd.StdoutPipe()
	s.xcode.reportError(err)
	cmd.Env, cmd.ExtraFiles = append(os.Environ(), "PHONE_LOG=1"), []*os.File{logInput}
	a.process = s.xcode.startProcess(cmd)

	s.xcode.tasks.Go(func() {
		defer log.Close()
		var level int
		var text string
		for decoder := json.NewDecoder(log); decoder.Decode(&[]any{&level, &text}) == nil; {
			s.Log(a.CFBundleIdentifier, Message{
				Subsystem: "com.facebook.react.log", Category: "javascript", Text: text,
				Type: map[int]string{0: "Debug", 1: "Info", 2: "Info", 3: "Error"}[level],
			})
		}
	})
	s.xcode.tasks.Go(func() {
		var event struct{ Event, Message string }
		for decoder := json.NewDecoder(events); decoder.Decode(&event) == nil; {
			if event.Event == "violation" {
				s.xcode.t.Errorf("the phone in simulator %s reported a violation: %s", s.name, event.Message)
			}
		}
	})
}
