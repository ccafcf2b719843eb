package fakexcode

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	runtimePrefix    = "com.apple.CoreSimulator.SimRuntime."
	deviceTypePrefix = "com.apple.CoreSimulator.SimDeviceType."
	// installedRuntime is the runtime of every simulator.
	installedRuntime = runtimePrefix + "iOS-18-3"
)

var modelNames = []string{"iPhone 16 Pro", "iPhone 16", "iPhone 15", "iPad Air"}

func formatDeviceType(modelName string) string {
	return deviceTypePrefix + strings.ReplaceAll(modelName, " ", "-")
}

// listRuntimes also lists a newer runtime that is unavailable, and one of watchOS.
func (x *Xcode) listRuntimes() response {
	var deviceTypes []map[string]string
	for _, name := range modelNames {
		deviceTypes = append(deviceTypes, map[string]string{"name": name, "identifier": formatDeviceType(name)})
	}
	data, err := json.Marshal(map[string]any{"runtimes": []map[string]any{
		{"identifier": installedRuntime, "isAvailable": true, "supportedDeviceTypes": deviceTypes},
		{"identifier": runtimePrefix + "iOS-26-0", "isAvailable": false, "supportedDeviceTypes": deviceTypes},
		{"identifier": runtimePrefix + "watchOS-26-0", "isAvailable": true, "supportedDeviceTypes": []map[string]string{{"name": "Apple Watch", "identifier": formatDeviceType("Apple Watch")}}},
	}})
	x.reportError(err)
	return newSuccess(string(data))
}

// createSimulator implements "simctl create NAME TYPE RUNTIME".
func (x *Xcode) createSimulator(name, deviceType, runtime string) response {
	index := slices.IndexFunc(modelNames, func(modelName string) bool { return formatDeviceType(modelName) == deviceType })
	if index < 0 || runtime != installedRuntime {
		return newFailure(162, "Incompatible device type "+deviceType+" or runtime "+runtime)
	}
	s := x.addSimulator(name)
	s.Model = modelNames[index]
	return newSuccess(s.UDID + "\n")
}

func (x *Xcode) deleteSimulator(s *Simulator) response {
	s.shutDown()
	x.simulators = slices.DeleteFunc(x.simulators, func(candidate *Simulator) bool { return candidate == s })
	return newSuccess("")
}

// ListSimulators returns the simulators that exist, oldest first.
func (x *Xcode) ListSimulators() []*Simulator {
	defer x.lock()()
	return slices.Clone(x.simulators)
}

// Delete deletes s, as a user does in Xcode.
func (x *Xcode) Delete(s *Simulator) {
	defer x.lock()()
	x.deleteSimulator(s)
}

// IsBooted reports whether the simulator is running.
func (s *Simulator) IsBooted() bool {
	defer s.xcode.lock()()
	return s.launchd != nil
}

// RemoveRuntime makes the simulator unavailable, as the removal of its runtime does.
func (s *Simulator) RemoveRuntime() {
	defer s.xcode.lock()()
	s.isUnavailable = true
}

// Interrupt blocks the next call of a simctl subcommand, before or after its effect, and calls callback meanwhile.
// A call that is blocked before its effect has none, and fails.
func (x *Xcode) Interrupt(subcommand string, isAfterEffect bool, callback func()) {
	x.interruption.Store(&interruption{subcommand, isAfterEffect, callback})
}

type interruption struct {
	subcommand    string
	isAfterEffect bool
	callback      func()
}

// runInterruptibly calls run, unless an interruption matches args and precedes the effect.
func (x *Xcode) runInterruptibly(args []string, run func() response) response {
	pending := x.interruption.Load()
	if pending == nil || len(args) < 3 || args[2] != pending.subcommand || !x.interruption.CompareAndSwap(pending, nil) {
		return run()
	}
	defer pending.callback()
	if pending.isAfterEffect {
		return run()
	}
	return newFailure(1, "the test interrupted the command")
}
