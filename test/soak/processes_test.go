//go:build tools && linux

package soak

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v3/process"
	"golang.org/x/sys/unix"

	"rnws/internal/envlist"
	"rnws/lifecycle"
	"rnws/locks"
	"rnws/supervisor/api"
	"rnws/supervisor/commands"
	"rnws/test/fakemetro"
)

// processInfo describes a process in the test's PID namespace.
type processInfo struct {
	locks.Identity
	args      []string
	dir       string
	treeToken string // identifies the process tree that rnws started it in; empty for other processes
}

func (p processInfo) isSupervisor() bool { return len(p.args) > 1 && p.args[1] == api.ServeCommand }

func (p processInfo) isService() bool {
	return p.treeToken != "" && strings.Contains(strings.Join(p.args, " "), "api.js")
}

func (p processInfo) isADBServer() bool {
	return len(p.args) > 1 && strings.HasSuffix(p.args[0], "adb") && slices.Contains(p.args, "server")
}

// listProcesses returns all running processes except the decoys.
func (f *fixture) listProcesses() (processes []processInfo) {
	pids, err := process.Pids()
	f.RequireNoError(err)
	for _, pid := range pids {
		identity, err := locks.Identify(int(pid))
		if err != nil || f.decoys[identity] != "" {
			continue
		}
		// These calls return empty values if the process has exited.
		handle := process.Process{Pid: pid}
		args, _ := handle.CmdlineSlice()
		dir, _ := handle.Cwd()
		environ, _ := handle.Environ()
		processes = append(processes, processInfo{identity, args, dir, envlist.Get(environ, locks.TokenVariable)})
	}
	return processes
}

func (f *fixture) killProcess(p processInfo) {
	if p.IsAlive() {
		_ = unix.Kill(p.PID, unix.SIGKILL) // the process may have exited already
	}
	f.waitUntil("the process has exited", func() (any, bool) { return p, !p.IsAlive() })
}

// assertNoOrphans checks that every process that rnws started belongs to a Metro or a service in getReports. If
// getReports is nil, no such process and no supervisor may run.
func (f *fixture) assertNoOrphans(getReports func() []commands.ProjectReport) {
	f.waitUntilNoError(func() error {
		var metros []commands.ProjectReport
		if getReports != nil {
			metros = getReports()
		}
		processes := f.listProcesses()
		ownedTokens := map[string]bool{"": true}
		for _, metro := range metros {
			findProcess := func(pid int) int {
				return slices.IndexFunc(processes, func(p processInfo) bool { return p.PID == pid && p.dir == metro.Root })
			}
			for _, service := range metro.Services {
				index := findProcess(service.PID)
				if service.State == lifecycle.StateReady && index >= 0 && metro.State != lifecycle.StateSuspended {
					ownedTokens[processes[index].treeToken] = true
				} else if !isInactive(service.State) {
					return fmt.Errorf("expected a stopped service, or a ready one in a project that is not suspended, got %+v", metro)
				}
			}
			index := findProcess(metro.PID)
			switch {
			case isInactive(metro.State):
			case metro.Owner == lifecycle.OwnerExternal && metro.Root == f.projects[projectCount-1].Root:
			case metro.State != lifecycle.StateReady || metro.Owner != lifecycle.OwnerRnws || index < 0:
				return fmt.Errorf("expected a stopped Metro, or a ready one that rnws owns, got %+v", metro)
			default:
				ownedTokens[processes[index].treeToken] = true
			}
		}
		for _, p := range processes {
			if !ownedTokens[p.treeToken] || getReports == nil && p.isSupervisor() {
				return fmt.Errorf("process belongs to no reported Metro or service: %+v", p)
			}
		}
		return nil
	})
}

func isInactive(state lifecycle.State) bool {
	return state == lifecycle.StateStopped || state == lifecycle.StateCrashed || state == lifecycle.StateSuspended
}

// startDecoys starts an external Metro in the last project, and a process that resembles Metro in every project.
func (f *fixture) startDecoys() {
	externalMetro, err := locks.Identify(f.projects[projectCount-1].StartExternal(fakemetro.ReservePortRange()))
	f.RequireNoError(err)
	f.decoys[externalMetro] = "the external Metro"
	for _, p := range f.projects {
		f.startDecoy(p.Root, "a process that resembles the Metro of "+p.Name)
	}
}

// startDecoy starts a process with Metro's command name, dir as its working directory, and a foreign tree token. Any
// signal from rnws terminates it.
func (f *fixture) startDecoy(dir, description string) (pid int) {
	cmd := exec.Command("sleep", "infinity")
	cmd.Args[0] = fakemetro.Command
	cmd.Dir = dir
	cmd.Env = append(slices.Clone(f.Environ), locks.TokenVariable+"=ANOTHER")
	locks.Detach(cmd)
	f.RequireNoError(cmd.Start())
	identity, err := locks.Identify(cmd.Process.Pid)
	f.RequireNoError(err)
	f.decoys[identity] = description
	f.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return identity.PID
}

func (f *fixture) assertDecoysAlive() {
	for decoy, description := range f.decoys {
		if !decoy.IsAlive() {
			f.T.Errorf("rnws terminated a process that it does not own: pid %d, %s", decoy.PID, description)
		}
	}
}

// reusePIDs kills the supervisor and a Metro, and starts decoys with that Metro's PIDs, which the next supervisor
// finds in its records.
func (f *fixture) reusePIDs() {
	p := pickRandom(f.random, f.projects[:projectCount-1])
	f.RunUp(p.Root)
	f.killSupervisor()
	members := slices.DeleteFunc(f.listProcesses(), func(member processInfo) bool { return member.treeToken == "" || member.dir != p.Root })
	for _, member := range members {
		f.killProcess(member)
	}
	// Once ns_last_pid is reset, any new thread can take a member's PID, so all waits come first.
	for _, member := range members {
		f.waitUntil("the PID is free", func() (any, bool) { return member, unix.Kill(member.PID, 0) != nil })
	}
	for _, member := range members {
		for range 3 { // retry, because a new thread of any process may get the PID first
			f.RequireNoError(os.WriteFile("/proc/sys/kernel/ns_last_pid", []byte(strconv.Itoa(member.PID-1)), 0))
			if f.startDecoy(p.Root, "a process that reuses a PID of the Metro of "+p.Name) == member.PID {
				f.reusedPIDCount++
				break
			}
		}
	}
	f.faults.increment("supervisor and Metro killed, PIDs reused")
}
