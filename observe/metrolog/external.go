package metrolog

import (
	"bufio"
	"context"
	"io"
	"math"
	"os"
	"path/filepath"
	"time"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/timeline"
)

const (
	retryInterval   = 3 * time.Second
	logPollInterval = 250 * time.Millisecond
	identifyTimeout = 3 * time.Second
)

// watchedServer is the Metro process that Watch observes.
type watchedServer struct {
	watchStartTime time.Time
	identified     chan struct{} // closed once the fields below are set
	kind           metro.ServerKind
	// hasNoBuildEvents is true for an Expo CLI without the preload and without an event log, as in SDK 54.
	hasNoBuildEvents bool
}

// Watch records the builds of a Metro that lacks the preload, until ctx ends. With the preload, builds come through
// ParseOutput. instance differs between any two Metro processes.
func (b *Builds) Watch(ctx context.Context, client metro.Client, instance string) {
	server := &watchedServer{watchStartTime: time.Now(), identified: make(chan struct{})}
	b.mu.Lock()
	b.server = server
	b.mu.Unlock()
	defer func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.server == server {
			b.server = nil
		}
	}()

	kind, err := client.DetectServerKind(ctx)
	for ; err != nil; kind, err = client.DetectServerKind(ctx) {
		if syncutil.Sleep(ctx, retryInterval) != nil {
			return
		}
	}
	server.kind = kind
	_, logErr := os.Stat(b.getExpoLogPath())
	server.hasNoBuildEvents = kind == metro.PlainMetro && b.isExpo && logErr != nil
	close(server.identified)
	if kind != metro.PlainMetro {
		<-ctx.Done()
		return
	}

	var tasks panics.Group
	defer tasks.Wait()
	tasks.Go(func() { b.followExpoLog(ctx, instance+"/expo-events") })
	for {
		// Package lifecycle reports an unresponsive Metro.
		_ = client.WatchBuilds(ctx, func(build metro.BuildEvent) { b.log.Append(b.recordExternal(build)...) })
		if syncutil.Sleep(ctx, retryInterval) != nil {
			return
		}
	}
}

// DescribeUndetectedFailures explains which build failures of the running Metro rnws cannot detect. It returns "" if
// rnws detects all of them.
func (b *Builds) DescribeUndetectedFailures(ctx context.Context) string {
	b.mu.Lock()
	server := b.server
	b.mu.Unlock()
	if server == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
	defer cancel()
	select {
	case <-server.identified:
	case <-ctx.Done():
		return "the development server has not responded yet, so failed builds may be missing: rnws status"
	}
	switch {
	case server.kind == metro.OtherBundler:
		return "the development server is not Metro, so rnws cannot detect its failed builds: rnws logs --source metro"
	case server.hasNoBuildEvents:
		return "this Expo CLI was started outside rnws and reports a failed build only to a running app: rnws bundle"
	default:
		return ""
	}
}

// getExpoLogPath returns the path of the JSON Lines event log of `expo start`, which truncates it at startup.
func (b *Builds) getExpoLogPath() string {
	return filepath.Join(b.root, ".expo", "dev", "logs", "start.log")
}

// followExpoLog resumes from the cursor named origin, so it also reads the events that Expo wrote while no supervisor
// was running.
func (b *Builds) followExpoLog(ctx context.Context, origin string) {
	file, err := os.Open(b.getExpoLogPath())
	if err != nil {
		return // the community CLI and older Expo CLIs write no event log
	}
	defer file.Close()
	offset, _ := b.log.GetCursor(origin)
	var decoder metro.EventDecoder
	for ctx.Err() == nil {
		if info, err := file.Stat(); err == nil && info.Size() != offset {
			if info.Size() < offset {
				offset = 0
			}
			var events []timeline.Event
			reader := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64-offset))
			for line, err := reader.ReadBytes('\n'); err == nil; line, err = reader.ReadBytes('\n') {
				offset += int64(len(line))
				if build, ok := decoder.DecodeExpoLogLine(line); ok {
					events = append(events, b.recordExternal(build)...)
				}
			}
			if len(events) > 0 {
				b.log.AppendWithCursor(timeline.Cursor{Origin: origin, Position: offset}, events...)
			}
		}
		_ = syncutil.Sleep(ctx, logPollInterval) // the loop's condition checks ctx
	}
}
