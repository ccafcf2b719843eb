// Command rnws runs, observes and drives React Native and Expo apps. Its subcommands are derived from operations.All.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

// Exit statuses.
const (
	exitSuccess     = 0
	exitCheckFailed = 1
	exitError       = 2
)

// version is set by release builds.
var version = ""

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// delayGarbageCollection raises the heap goal during startup. The initialization of the packages nearly reaches the
// default goal, so every command would run a collection.
func delayGarbageCollection() {
	const startupGCPercent, startupDuration = 400, 200 * time.Millisecond
	defaultPercent := debug.SetGCPercent(startupGCPercent)
	time.AfterFunc(startupDuration, func() { debug.SetGCPercent(defaultPercent) })
}

func main() {
	delayGarbageCollection()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt terminates the process immediately
	os.Exit(runCLI(ctx, os.Args[1:], newPrinter(os.Stdout, os.Stderr)))
}
