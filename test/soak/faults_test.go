//go:build tools && linux

package soak

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

type faultKind struct {
	name            string
	killsSupervisor bool
	inject          func()
}

func (f *fixture) getAllFaults() []faultKind {
	return []faultKind{
		{"Metro killed", false, f.killMetro},
		{"service killed", false, f.killService},
		{"app killed", false, f.killApp},
		{"phone unplugged or rebooted", false, f.disconnectPhone},
		{"adb server killed", false, f.killADB},
		{"client killed", false, func() { pickRandom(f.random, f.clients).restartAgent() }},
		{"disk full", false, func() { f.fillDisk(f.killMetro) }},
		{"process killed during a suspend or wake", false, func() { f.injectDuringSuspension(f.killProjectProcess) }},
		{"supervisor killed", true, f.killSupervisor},
		{"supervisor killed during a suspend or wake", true, func() { f.injectDuringSuspension(func(*project) { f.killSupervisor() }) }},
		{"disk full, supervisor killed", true, func() { f.fillDisk(f.killSupervisor) }},
	}
}

// getExternalFaults returns the faults that leave the supervisor running.
func (f *fixture) getExternalFaults() []faultKind {
	return slices.DeleteFunc(f.getAllFaults(), func(kind faultKind) bool { return kind.killsSupervisor })
}

// pickNextFault returns a random one of the kinds that were injected least often. So that a short run includes every
// kind, the first supervisor faults precede all others, which can also run in the second half.
func (f *fixture) pickNextFault(kinds []faultKind) faultKind {
	getRank := func(kind faultKind) int {
		count := f.faults.getCount(kind.name)
		if count == 0 && kind.killsSupervisor {
			return -1
		}
		return count
	}
	return slices.MinFunc(shuffle(f.random, kinds), func(a, b faultKind) int { return getRank(a) - getRank(b) })
}

// injectDuringSuspension suspends a project and wakes it with a request, and calls injectFault at a random point.
func (f *fixture) injectDuringSuspension(injectFault func(*project)) {
	p := pickRandom(f.random, f.projects[:projectCount-1])
	f.Run(p.Root, "up") // a client may be stopping the project, in which case the suspend fails too
	var task sync.WaitGroup
	defer task.Wait()
	suspended := make(chan struct{})
	task.Go(func() {
		f.Run(p.Root, "suspend", "--force")
		close(suspended)
		f.requestBundle(p)
	})
	maxDelay := 100 * time.Millisecond
	if f.random.IntN(3) > 0 {
		<-suspended
		maxDelay = time.Second
	}
	time.Sleep(time.Duration(f.random.Int64N(int64(maxDelay)))) // selects the point of the fault
	injectFault(p)
}

// killProjectProcess kills a random process that rnws started for p, if there is one.
func (f *fixture) killProjectProcess(p *project) {
	candidates := slices.DeleteFunc(f.listProcesses(), func(process processInfo) bool { return process.treeToken == "" || process.dir != p.Root })
	if len(candidates) > 0 {
		f.killProcess(pickRandom(f.random, candidates))
	}
}

// killRandomProcess waits until a process satisfies matches, and kills a random one that does.
func (f *fixture) killRandomProcess(description string, matches func(processInfo) bool) {
	var candidates []processInfo
	f.waitUntil(description+" is running", func() (any, bool) {
		processes := f.listProcesses()
		candidates = slices.DeleteFunc(slices.Clone(processes), func(p processInfo) bool { return !matches(p) })
		return processes, len(candidates) > 0
	})
	f.killProcess(pickRandom(f.random, candidates))
}

func (f *fixture) killSupervisor() { f.killRandomProcess("a supervisor", processInfo.isSupervisor) }

// killMetro kills any process of a Metro's process tree, at any stage of its startup.
func (f *fixture) killMetro() {
	f.killRandomProcess("a Metro", func(p processInfo) bool { return p.treeToken != "" && !p.isService() })
}

func (f *fixture) killService() { f.killRandomProcess("a service", processInfo.isService) }

func (f *fixture) killApp() {
	f.killRandomProcess("an app", func(p processInfo) bool { return slices.Contains(p.args, "--app") })
}

func (f *fixture) disconnectPhone() {
	phone := pickRandom(f.random, f.phones)
	phone.SendCommand(pickRandom(f.random, []string{"drop-adb", "reboot"}), nil)
	f.waitForCalls(f.random.IntN(callsPerFault))
	phone.Connect()
}

// killADB kills the adb server, and waits until rnws has started a new one.
func (f *fixture) killADB() {
	f.killRandomProcess("an adb server", processInfo.isADBServer)
	f.waitUntil("rnws has started an adb server", func() (any, bool) {
		result := f.Run(f.dir, "devices")
		return result, result.ExitCode == 0 && f.adb.IsListening()
	})
	for _, phone := range f.phones {
		phone.Connect()
	}
}

// restartAgent starts a new MCP server for the client, and kills the previous one.
func (c *client) restartAgent() {
	previousAgent := c.agent.Swap(c.StartAgent(c.dir))
	c.RequireNoError(previousAgent.Server.Process.Kill())
	_ = previousAgent.Session.Close() // the error only reports the kill
}

// fillDisk fills the disk while the clients are active, and calls injectFault while it is full.
func (f *fixture) fillDisk(injectFault func()) {
	filler, err := os.Create(f.Home.Path("filler"))
	f.RequireNoError(err)
	defer func() { f.RequireNoError(errors.Join(filler.Close(), os.Remove(filler.Name()))) }()
	zeros, err := os.Open("/dev/zero")
	f.RequireNoError(err)
	defer zeros.Close()
	for _, action := range []func(){injectFault, func() {}} {
		if _, err := io.Copy(filler, zeros); !errors.Is(err, unix.ENOSPC) {
			f.T.Fatalf("writing the filler file: expected ENOSPC, got %v", err)
		}
		f.waitForCalls(callsPerFault)
		action()
	}
}
