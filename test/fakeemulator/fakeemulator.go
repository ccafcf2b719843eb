// Package fakeemulator installs a stand-in for the Android SDK's emulator program, which starts the simulated phone and
// announces it to a real adb server.
//
// Like the real program, it runs two instances of one AVD only if both have -read-only, and those instances have the same
// name, ANDROID_ID and boot id. An instance loses its installed apps when it exits.
package fakeemulator

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rnws/locks"
	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/fakemetro"
)

//go:embed emulator.cjs
var program []byte

// Emulator is the program in the Android SDK directory of one adb server.
type Emulator struct {
	// FirstPort is the first of 18 free ports, for "devices.firstEmulatorPort".
	FirstPort int

	t         testing.TB
	server    *adbtest.Server
	directory string
}

// Instance is a running emulator.
type Instance struct {
	PID         int
	AVD         string
	ConsolePort int
	IsReadOnly  bool
	Args        []string
}

// Serial returns the instance's adb serial.
func (i Instance) Serial() string { return fmt.Sprintf("emulator-%d", i.ConsolePort) }

// Install writes the program, which has avds and passes phoneFlags to each phone. When the test ends, a phone's
// violation fails it, and the remaining instances are killed.
func Install(t testing.TB, server *adbtest.Server, avds []string, phoneFlags ...string) *Emulator {
	t.Helper()
	e := &Emulator{FirstPort: fakemetro.ReservePortRange(), t: t, server: server, directory: filepath.Join(server.Home, "emulator")}
	_, sourceFile, _, _ := runtime.Caller(0)
	settings, err := json.Marshal(map[string]any{
		"avds": append([]string{}, avds...), "phone": filepath.Join(filepath.Dir(sourceFile), "../phone/main.js"), "phoneFlags": append([]string{}, phoneFlags...),
		"defaultPort": e.FirstPort + 18, // for an instance without -ports
	})
	e.requireNoError(err)
	e.requireNoError(os.MkdirAll(e.getPath("instances"), 0o700))
	for name, content := range map[string][]byte{"emulator": program, "settings.json": settings, "package.json": []byte("{}")} {
		e.requireNoError(os.WriteFile(e.getPath(name), content, 0o700))
	}
	t.Cleanup(func() {
		for _, instance := range e.ListInstances() {
			e.Kill(instance)
		}
		if violations, err := os.ReadFile(e.getPath("violations")); err == nil {
			t.Errorf("a phone reported violations:\n%s", violations)
		}
	})
	return e
}

func (e *Emulator) getPath(name string) string { return filepath.Join(e.directory, name) }

func (e *Emulator) requireNoError(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}

// ListInstances returns the instances whose processes are running.
func (e *Emulator) ListInstances() (instances []Instance) {
	e.t.Helper()
	paths, err := filepath.Glob(e.getPath("instances/*.json"))
	e.requireNoError(err)
	for _, path := range paths {
		instance, err := locks.ReadRecord[Instance](path)
		e.requireNoError(err)
		if _, err := locks.Identify(instance.PID); err == nil {
			instances = append(instances, instance)
		}
	}
	return instances
}

// StartExternal starts a writable instance of avd as a user does, and returns when adb lists it.
func (e *Emulator) StartExternal(avd string, consolePort int) Instance {
	e.t.Helper()
	cmd := exec.Command(e.getPath("emulator"), "-avd", avd, "-ports", fmt.Sprintf("%d,%d", consolePort, consolePort+1))
	cmd.Env = append(os.Environ(), e.server.Environ()...)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr // an instance prints only the cause of a failure
	e.requireNoError(cmd.Start())
	go func() { _ = cmd.Wait() }() // the exit status of a killed instance is irrelevant
	instance := Instance{PID: cmd.Process.Pid, AVD: avd, ConsolePort: consolePort}
	await.Until(e.t, instance.Serial()+" is listed", func() (string, bool) {
		deviceList := e.server.RunADB("devices")
		return deviceList, strings.Contains(deviceList, instance.Serial()+"\tdevice")
	})
	return instance
}

// Kill kills instance, as a crash does, and returns when its ports are free.
func (e *Emulator) Kill(instance Instance) {
	e.t.Helper()
	process, err := os.FindProcess(instance.PID)
	e.requireNoError(err)
	e.requireNoError(process.Kill())
	await.Until(e.t, instance.Serial()+" has exited", func() (any, bool) {
		_, err := locks.Identify(instance.PID)
		return err, err != nil && !fakemetro.IsListening(instance.ConsolePort+1)
	})
}

// Step is a point at which Block can suspend the instances.
type Step string

// Values of Step.
const (
	Boot Step = "boot" // after the process has started, before it opens its ports
	Stop Step = "stop" // after SIGTERM, before the process exits
)

// Block makes every instance wait at step. waitUntilReached returns once one does.
func (e *Emulator) Block(step Step) (waitUntilReached, unblock func()) {
	e.t.Helper()
	blockPath, reachedPath := e.getPath("block-"+string(step)), e.getPath("reached-"+string(step))
	e.requireNoError(locks.RemoveFile(reachedPath))
	e.requireNoError(os.WriteFile(blockPath, nil, 0o600))
	waitUntilReached = func() {
		await.Until(e.t, "an emulator reaches the step "+string(step), func() (string, bool) { return reachedPath, locks.FileExists(reachedPath) })
	}
	return waitUntilReached, func() { e.requireNoError(locks.RemoveFile(blockPath)) }
}
