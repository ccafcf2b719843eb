// Package operations lists every operation. The socket routes, the command line, the MCP tools
// and the reference are derived from the list.
package operations

import (
	"slices"

	"rnws/internal/op"
	"rnws/lifecycle/bundle"
	"rnws/observe/app"
	"rnws/observe/debugger"
	"rnws/observe/diff"
	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/inspect"
	"rnws/observe/jsruntime"
	"rnws/observe/media"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/observe/perf/diagnose"
	"rnws/observe/perf/profile"
	"rnws/observe/screen/screencmd"
	"rnws/observe/selftest"
	"rnws/observe/timeline"
	"rnws/observe/timelineview"
	"rnws/observe/verify"
	"rnws/observe/wait"
	"rnws/supervisor/commands"
	"rnws/supervisor/gc"
	"rnws/workspace"
	"rnws/workspace/agents"
	"rnws/workspace/doctor"
)

// All lists the operations in the order of --help and the reference.
var All = []*op.Operation{
	workspace.List,
	commands.Up,
	commands.Down,
	commands.Restart,
	commands.Suspend,
	commands.Status,
	timeline.Logs,
	errorlog.Errors,
	doctor.Check,
	bundle.Check,
	commands.ListDevices,
	commands.Boot,
	commands.Run,
	commands.Bind,
	commands.Release,
	commands.Handoff,
	app.Launch,
	app.Stop,
	app.Restart,
	app.Install,
	app.List,
	app.State,
	app.OpenURL,
	app.Permission,
	app.Push,
	app.DevMenu,
	app.Reload,
	app.ShowSettings,
	app.SetSettings,
	app.AddMedia,
	app.ResetKeychain,
	screencmd.Screen,
	screencmd.Observe,
	screencmd.Tap,
	screencmd.Type,
	screencmd.Swipe,
	screencmd.Scroll,
	screencmd.Pinch,
	screencmd.Key,
	screencmd.Rotate,
	screencmd.Steps,
	media.Screenshot,
	media.Compare,
	media.RecordStart,
	media.RecordStop,
	media.RecordBaseline,
	jsruntime.Eval,
	debugger.Break,
	debugger.Clear,
	debugger.Exceptions,
	debugger.Pause,
	debugger.Resume,
	debugger.Step,
	debugger.Status,
	debugger.Eval,
	debugger.DevTools,
	network.List,
	network.Show,
	network.Summary,
	network.Sockets,
	network.Frames,
	network.Mock,
	network.Unmock,
	network.Bodies,
	network.Replay,
	inspect.Tree,
	inspect.Inspect,
	inspect.State,
	inspect.Dispatch,
	inspect.Route,
	inspect.ListRoutes,
	inspect.Navigate,
	inspect.Back,
	flow.List,
	flow.Check,
	flow.Run,
	flow.Save,
	flow.Lock,
	flow.Suite,
	flow.History,
	diff.Diff,
	verify.Verify,
	commands.Open,
	wait.Wait,
	wait.Assert,
	perf.Perf,
	diagnose.Diagnose,
	profile.Start,
	profile.Stop,
	profile.Show,
	timelineview.Timeline,
	timelineview.Mark,
	agents.Init,
	selftest.Run,
	gc.Collect,
	commands.Shutdown,
}

// FindByName returns the operation with the given Spec.Name, or nil.
func FindByName(name string) *op.Operation {
	index := slices.IndexFunc(All, func(operation *op.Operation) bool { return operation.Name == name })
	if index < 0 {
		return nil
	}
	return All[index]
}
