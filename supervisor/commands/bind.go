package commands

import (
	"rnws/internal/op"
	"rnws/observe/app"
)

// Bind is `rnws bind`.
var Bind = op.Define(op.Spec{
	Name:     "bind",
	Summary:  "Reserve a device for this session, and launch this project's app on it",
	Hint:     "reserves and launches",
	Examples: []string{"rnws bind emulator-5554 --wait", "rnws bind android:new"},
	Help: "Works before the app is installed or Metro is running. If both are ready, it also launches the app from this Metro " +
		"and verifies that it runs on this device. The device web is the project's browser, and android:new or ios:new is a device that rnws creates " +
		"for this worktree. DEVICE is optional if only one device exists.",
	Tool: "device", Action: "bind", Effect: op.Act, Requires: op.Project, Timeout: app.LaunchTimeout, NeedsEnviron: true, AcceptsDevice: true, HasAppData: true,
}, app.BindAndLaunch)
