package tail

import (
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"rnws/internal/lazy"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	// batchDelay coalesces a burst of writes into one batch for the sink.
	batchDelay = 10 * time.Millisecond

	// The files are polled every pollInterval, or every watchedPollInterval if their writes are reported promptly.
	pollInterval        = time.Second
	watchedPollInterval = 15 * time.Second

	maxSummaryLines = 12 // limit for each output stream
)

// GetPath returns the output file of stream, "stdout" or "stderr", in dir.
func GetPath(dir, stream string) string { return filepath.Join(dir, "metro."+stream) }

// Follower copies the lines that a process tree writes to its stdout and stderr files to a Sink.
type Follower struct {
	readers []*fileReader
	stop    chan struct{}
	done    chan struct{}
}

// Follow starts to read the output files in dir. instance prefixes the keys of the cursors in sink.
func Follow(dir, instance string, sink Sink) *Follower {
	follower := &Follower{stop: make(chan struct{}), done: make(chan struct{})}
	for _, stream := range []string{"stdout", "stderr"} {
		reader, err := openFileReader(GetPath(dir, stream), instance+"/"+stream, stream, sink)
		if err != nil {
			sink.RecordMessage("warn", fmt.Sprintf("cannot read the process's %s: %v", stream, err))
			continue
		}
		follower.readers = append(follower.readers, reader)
	}
	panics.Go(func() { follower.runReadLoop(sink) })
	return follower
}

// runReadLoop reads after each write notification and also polls: Windows reports writes to an open file late, and
// Linux may have no inotify watches left.
func (f *Follower) runReadLoop(sink Sink) {
	defer close(f.done)
	var writeEvents <-chan fsnotify.Event
	var watchErrors <-chan error
	isWatched := false
	if watcher, err := fsnotify.NewBufferedWatcher(1); err == nil {
		defer watcher.Close()
		writeEvents = watcher.Events
		watchErrors = watcher.Errors
		isWatched = runtime.GOOS != "windows"
		for _, reader := range f.readers {
			isWatched = watcher.Add(reader.file.Name()) == nil && isWatched
		}
	}
	for isFailing := false; ; {
		var err error
		hasBacklog := false
		for _, reader := range f.readers {
			var hasMore bool
			readErr := panics.Try(func() (err error) {
				hasMore, err = reader.readBatch(false)
				return err
			})
			hasBacklog = hasBacklog || hasMore
			err = errors.Join(err, readErr)
		}
		if err != nil && !isFailing {
			sink.RecordMessage("warn", fmt.Sprintf("cannot store the process's output, which remains in its file: %v", err))
		}
		isFailing = err != nil

		var pollTimer <-chan time.Time
		switch {
		case hasBacklog:
			pollTimer = time.After(0)
		case isWatched && !isFailing:
			pollTimer = syncutil.AfterAligned(watchedPollInterval)
		default:
			pollTimer = syncutil.AfterAligned(pollInterval)
		}
		select {
		case <-f.stop:
			return
		case <-writeEvents:
			time.Sleep(batchDelay)
		case <-watchErrors:
		case <-pollTimer:
		}
	}
}

// Close stops reading. Unread output remains in the files for the next Follower.
func (f *Follower) Close() {
	close(f.stop)
	<-f.done
	for _, reader := range f.readers {
		reader.file.Close()
	}
}

// Drain stores the remaining output and truncates the files. Call it after all writers have exited.
func (f *Follower) Drain() error {
	close(f.stop)
	<-f.done
	var allErrors error
	for _, reader := range f.readers {
		var err error
		hasMore := true
		for hasMore {
			hasMore, err = reader.readBatch(true)
		}
		allErrors = errors.Join(allErrors, err, reader.file.Truncate(0), reader.file.Close())
	}
	return allErrors
}

// GetErrorSummary returns the lines most likely to explain a failure. Call it after Drain.
func (f *Follower) GetErrorSummary() string {
	var lines []string
	for _, reader := range f.readers {
		if reader.tail.firstError != "" && !slices.Contains(reader.tail.lastLines, reader.tail.firstError) {
			lines = append(lines, reader.tail.firstError, "…")
		}
		lines = append(lines, reader.tail.lastLines...)
	}
	return strings.Join(lines, "\n")
}

// outputTail retains the last lines of a stream and its first error line, which a long dump can displace from
// lastLines.
type outputTail struct {
	firstError string
	lastLines  []string
}

var (
	ignoredLinePattern = lazy.Regexp(`^(\s+at \S|> |\$ |npm notice|yarn run |info Visit |Node\.js v|\s*\^+$)`)
	errorLinePattern   = lazy.Regexp(`^\s*(\w*Error\b|error\b|ERROR\b)`)
)

func (t *outputTail) addLine(line Line) {
	if line.IsEcho || line.IsProgressBar || ignoredLinePattern().MatchString(line.Text) {
		return
	}
	text := fmt.Sprintf("%.1000s", line.Text)
	if t.firstError == "" && errorLinePattern().MatchString(text) {
		t.firstError = text
	}
	t.lastLines = append(t.lastLines[max(0, len(t.lastLines)-maxSummaryLines+1):], text)
}
