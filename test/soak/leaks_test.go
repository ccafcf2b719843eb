//go:build tools && linux

package soak

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/supervisor"
	"rnws/supervisor/api"
	"rnws/workspace"
)

// resourceUsage is a sample of the supervisor's resources.
type resourceUsage struct {
	Goroutines, Descriptors []string // excluding those of the database connection pools, whose size varies
	StoreFiles, Threads     int
	IdleShells              int // pooled adb shells, each of which has a socket in Descriptors
	HeapKB, ResidentKB      int
}

func (usage resourceUsage) String() string {
	return fmt.Sprintf("%d goroutines, %d+%d descriptors, %d threads, heap %d KB, resident %d KB",
		len(usage.Goroutines), len(usage.Descriptors), usage.StoreFiles, usage.Threads, usage.HeapKB, usage.ResidentKB)
}

// runInstrumentedSupervisor runs the supervisor in a copy of the test binary, so that its goroutines and heap can be
// measured. It writes a resourceUsage to stdout for each line on stdin.
func runInstrumentedSupervisor() error {
	api.GetBuildID = func() string { return "newest" } // otherwise the rnws binary, which was built later, would replace this supervisor
	go func() {
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			_ = json.NewEncoder(os.Stdout).Encode(measureOwnUsage()) // measureUsage reports a missing response
		}
	}()
	return supervisor.Run(context.Background(), workspace.Home(os.Getenv("RNWS_HOME")))
}

func measureOwnUsage() (usage resourceUsage) {
	// List the descriptors first, because the garbage collector would close leaked files.
	descriptorPaths, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptorPath := range descriptorPaths {
		target, err := os.Readlink(descriptorPath)
		if strings.Contains(target, ".db") {
			usage.StoreFiles++
		} else if err == nil {
			usage.Descriptors = append(usage.Descriptors, target)
		}
	}
	runtime.GC() // FreeOSMemory collects again, and two collections empty every sync.Pool
	debug.FreeOSMemory()
	var memStats runtime.MemStats
	runtime.ReadMemStats(&memStats)
	self := process.Process{Pid: int32(os.Getpid())}
	threadCount, _ := self.NumThreads() // reading the process's own status cannot fail
	memoryInfo, _ := self.MemoryInfo()
	usage.Threads = int(threadCount)
	usage.HeapKB = int(memStats.HeapAlloc >> 10)
	usage.ResidentKB = int(memoryInfo.RSS >> 10)

	stacks := make([]byte, 4<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		_, creator, _ := strings.Cut(stack, "created by ")
		if strings.Contains(stack, "idleShells") {
			usage.IdleShells++
		} else if !strings.Contains(stack, "connectionCleaner") {
			name, _, _ := strings.Cut(creator, " ")
			usage.Goroutines = append(usage.Goroutines, name+" in "+strings.Split(stack, "\n")[1])
		}
	}
	slices.Sort(usage.Goroutines)
	return usage
}

// leakDetector measures one long-running supervisor.
type leakDetector struct {
	*fixture
	requests  io.Writer
	responses *json.Decoder
	baseline  resourceUsage // before any fault
}

func (f *fixture) startLeakDetector() *leakDetector {
	f.MustRun(f.dir, "shutdown", "--force")
	cmd := exec.Command(os.Args[0], api.ServeCommand)
	cmd.Env = append(slices.Clone(f.Environ), roleVariable+"=supervisor")
	cmd.Stderr = os.Stderr
	stdin, _ := cmd.StdinPipe() // both calls fail only if the stream is already set
	stdout, _ := cmd.StdoutPipe()
	f.RequireNoError(cmd.Start())
	go cmd.Wait() //nolint:errcheck // measureUsage reports a supervisor that has exited
	f.waitUntil("supervisor.sock exists", func() (any, bool) {
		_, err := os.Stat(f.Home.Path("supervisor.sock"))
		return err, err == nil
	})
	detector := &leakDetector{fixture: f, requests: stdin, responses: json.NewDecoder(stdout)}
	f.getReports() // opens every project
	f.MustRun(f.dir, "devices")
	detector.stopAllProjects()
	detector.baseline = detector.measureUsage()
	return detector
}

func (detector *leakDetector) stopAllProjects() {
	detector.MustRun(detector.dir, detector.appendProjectRoots("down", "--force")...)
}

func (detector *leakDetector) measureUsage() (usage resourceUsage) {
	_, err := fmt.Fprintln(detector.requests)
	detector.RequireNoError(err)
	detector.RequireNoError(detector.responses.Decode(&usage))
	return usage
}

func (detector *leakDetector) logUsage() {
	detector.T.Logf("supervisor usage after a round: %s", detector.measureUsage())
}

// assertNoLeaks compares the idle supervisor's usage with the baseline.
func (detector *leakDetector) assertNoLeaks() {
	const (
		// Each of a store's 5 connections opens the database and its WAL, and they share one WAL index file.
		maxStoreFiles = (projectCount + 1) * (5*2 + 1)
		// The Go runtime never releases threads, and caches and SQLite's page cache grow up to their limits.
		threadTolerance     = 40
		heapToleranceKB     = 4 << 10
		residentToleranceKB = 64 << 10
	)
	detector.stopAllProjects()
	for _, c := range detector.clients {
		detector.RequireNoError(c.agent.Load().Session.Close())
	}
	var current resourceUsage
	baseline := detector.baseline
	detector.waitUntilNoError(func() (leakErr error) {
		current = detector.measureUsage()
		checkResource := func(isWithinLimit bool, resource string, baselineValue, currentValue any) {
			if !isWithinLimit {
				leakErr = errors.Join(leakErr, fmt.Errorf("%s leaked: baseline %q, current %q", resource, baselineValue, currentValue))
			}
		}
		checkResource(len(current.Goroutines) <= len(baseline.Goroutines), "goroutines", baseline.Goroutines, current.Goroutines)
		checkResource(len(current.Descriptors)-current.IdleShells <= len(baseline.Descriptors)-baseline.IdleShells, "descriptors", baseline.Descriptors, current.Descriptors)
		checkResource(current.IdleShells <= phoneCount, "shells", baseline, current)
		checkResource(current.StoreFiles <= maxStoreFiles, "database descriptors", baseline, current)
		checkResource(current.Threads <= baseline.Threads+threadTolerance, "threads", baseline, current)
		checkResource(current.HeapKB <= baseline.HeapKB+heapToleranceKB && current.ResidentKB <= baseline.ResidentKB+residentToleranceKB, "memory", baseline, current)
		return leakErr
	})
	detector.T.Logf("idle supervisor usage, baseline: %s\nfinal: %s", baseline, current)
}
