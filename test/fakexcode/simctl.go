package fakexcode

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"howett.net/plist"
)

func (x *Xcode) runCommand(ctx context.Context, args []string, send func(response)) response {
	defer x.lock()()
	if args[0] == "idb" {
		return x.runIDB(ctx, args[1:], send)
	}
	if len(args) > 2 && args[1] == "xctrace" {
		return x.runXctrace(ctx, args[2:], send)
	}
	args = args[1:]
	if len(args) < 3 || args[0] != "simctl" {
		return x.rejectUnknownCommand(args)
	}
	subcommand, udid, subcommandArgs := args[1], args[2], args[3:]
	if file := x.options.Replay[subcommand]; file != "" {
		data, err := os.ReadFile(file)
		x.reportError(err)
		return newSuccess(string(data))
	}
	switch {
	case slices.Equal(args[1:], []string{"list", "devices", "-j"}):
		return x.listDevices()
	case slices.Equal(args[1:], []string{"list", "runtimes", "-j"}):
		return x.listRuntimes()
	case subcommand == "create" && len(args) == 5:
		return x.createSimulator(args[2], args[3], args[4])
	}
	i := slices.IndexFunc(x.simulators, func(s *Simulator) bool { return s.UDID == udid })
	if i < 0 {
		return newFailure(148, "Invalid device: "+udid)
	}
	return x.simulators[i].runCommand(ctx, subcommand, subcommandArgs, send)
}

func (s *Simulator) runCommand(ctx context.Context, subcommand string, subcommandArgs []string, send func(response)) response {
	switch {
	case subcommand == "delete":
		return s.xcode.deleteSimulator(s)
	case subcommand == "bootstatus" && slices.Equal(subcommandArgs, []string{"-b"}):
		s.boot()
		return newSuccess("Device already booted, nothing to do.\n")
	case s.launchd == nil && subcommand == "spawn":
		return newFailure(149, "An error was encountered processing the command (domain=com.apple.CoreSimulator.SimError, code=405):\nProcess spawn via launchd failed because device is not booted.")
	case s.launchd == nil:
		return newFailure(149, "An error was encountered processing the command (domain=com.apple.CoreSimulator.SimError, code=405):\nUnable to lookup in current state: Shutdown")
	case subcommand == "shutdown":
		s.shutDown()
		return newSuccess("")
	case subcommand == "getenv":
		return s.runGetenv(subcommandArgs[0])
	case subcommand == "io":
		return s.runIO(ctx, subcommandArgs, send)
	case subcommand == "spawn" && subcommandArgs[0] == "log":
		return s.readLog(ctx, subcommandArgs[1:], send)
	case subcommand == "spawn":
		return s.runSpawn(subcommandArgs)
	default:
		return s.runSimctl(subcommand, subcommandArgs)
	}
}

func (x *Xcode) rejectUnknownCommand(args []string) response {
	x.t.Errorf("the fake Xcode does not implement the command %q", args)
	return newFailure(64, "Unrecognized subcommand")
}

func (x *Xcode) listDevices() response {
	rows := []map[string]any{}
	for _, s := range x.simulators {
		state := "Booted"
		if s.launchd == nil {
			state = "Shutdown"
		}
		rows = append(rows, map[string]any{"udid": s.UDID, "name": s.name, "state": state, "isAvailable": !s.isUnavailable})
	}
	data, err := json.Marshal(map[string]any{"devices": map[string]any{installedRuntime: rows}})
	x.reportError(err)
	return newSuccess(string(data))
}

func (s *Simulator) runSimctl(subcommand string, args []string) response {
	switch subcommand {
	case "listapps":
		rows := map[string]map[string]string{"com.apple.mobilesafari": {"ApplicationType": "System", "Path": "/Applications/MobileSafari.app"}}
		for id, a := range s.apps {
			rows[id] = map[string]string{"ApplicationType": "User", "CFBundleExecutable": a.CFBundleExecutable, "Path": a.path}
		}
		data, err := plist.MarshalIndent(rows, plist.OpenStepFormat, "    ")
		s.xcode.reportError(err)
		return newSuccess(string(data))
	case "install":
		if err := s.install(args[0]); err != nil {
			return newFailure(2, err.Error())
		}
	case "launch":
		a := s.apps[args[0]]
		if a == nil {
			return newFailure(4, "The request to open \""+args[0]+"\" failed.")
		}
		s.settings["arguments"] = strings.Join(args[1:], " ")
		s.launch(a, args[1:])
		return newSuccess(fmt.Sprintf("%s: %d\n", args[0], a.process.pid()))
	case "terminate":
		a := s.apps[args[0]]
		if a == nil || a.process == nil {
			return newFailure(3, "found nothing to terminate")
		}
		s.terminateApp(a, "domain:frontboard(10) code:force-quit(0xfbfbfbfb)")
	case "openurl":
		return s.openURL(args[0])
	case "ui", "location", "keychain", "addmedia", "push":
		return s.runSettingsCommand(subcommand, args)
	case "privacy":
		s.actions = append(s.actions, strings.Join(args, " "))
	default:
		return s.xcode.rejectUnknownCommand(append([]string{subcommand}, args...))
	}
	return newSuccess("")
}

func (s *Simulator) runSpawn(args []string) response {
	switch strings.Join(args, " ") {
	case "launchctl managerpid":
		return newSuccess(fmt.Sprintln(s.launchd.pid()))
	case "launchctl list":
		table := []byte("PID\tStatus\tLabel\n-\t0\tcom.apple.assetsd\n")
		for id, a := range s.apps {
			if a.process != nil {
				table = fmt.Appendf(table, "%d\t0\tUIKitApplication:%s[4f1c][rb-legacy]\n", a.process.pid(), id)
			}
		}
		return newSuccess(string(table))
	case "notifyutil -p com.apple.UIKit.SimulatorShake":
		s.actions = append(s.actions, "shake")
		return newSuccess("")
	}
	if len(args) < 4 || args[0] != "defaults" {
		return s.xcode.rejectUnknownCommand(args)
	}
	key := [2]string{args[2], args[3]}
	value, isSet := s.defaults[key]
	switch {
	case args[1] == "write" && len(args) == 6 && args[4] == "-string":
		s.defaults[key] = args[5]
	case args[1] == "write" && len(args) > 5 && args[4] == "-array":
		s.defaults[key] = formatArray(args[5:])
	case !isSet:
		return newFailure(1, fmt.Sprintf("The domain/default pair of (%s, %s) does not exist", key[0], key[1]))
	case args[1] == "read":
		return newSuccess(value + "\n")
	case args[1] == "delete":
		delete(s.defaults, key)
	default:
		return s.xcode.rejectUnknownCommand(args)
	}
	return newSuccess("")
}
