package profile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/perf/cpu"
	"rnws/observe/perf/heap"
	"rnws/observe/perf/trace"
)

// Show is `rnws profile show`.
var Show = op.Define(op.Spec{
	Name: "profile show", Summary: "Summarize a saved profile or heap snapshot",
	Examples: []string{"rnws profile show slow-list.cpuprofile"},
	Help: "Reads any file that profile start created, and also a profile that Hermes or React DevTools saved, a Perfetto trace, " +
		"a Trace Event file from Chromium, DevTools or another tool, and the time-profile table of xctrace export.",
	Tool: "profile", Action: "show", Effect: op.Read, IsLocal: true, Timeout: operationTimeout, HasAppData: true,
}, runShow)

type showInput struct {
	File         string `json:"file" help:"the path of the profile file" hint:"profile path" op:"positional,required"`
	BaselineFile string `json:"earlier" help:"an earlier heap snapshot to compare with" op:"cli"`
}

// parseMu allows only one file to be parsed at a time, because each can use hundreds of megabytes.
var parseMu sync.Mutex

// acquireParser locks parseMu and lowers the runtime's soft memory limit, until release is called.
func acquireParser() (release func()) {
	const softMemoryLimit = 512 << 20 // without the limit, the garbage collector lets the heap grow to twice the live data
	parseMu.Lock()
	previousLimit := debug.SetMemoryLimit(softMemoryLimit)
	return func() {
		debug.SetMemoryLimit(previousLimit)
		parseMu.Unlock()
	}
}

func runShow(_ context.Context, env interface{ Caller() op.Caller }, input showInput) (Result, error) {
	defer acquireParser()()
	newReadError := func(path string, cause error) error {
		return apierror.InvalidInput.New("cannot read %s: %w", path, cause).WithNext("pass a complete profile, heap snapshot or trace; rnws profile show --help lists the kinds")
	}
	var baseline heap.ClassStats
	var err error
	if input.BaselineFile != "" {
		baseline, err = readFile(env.Caller().ResolvePath(input.BaselineFile), heap.ReadSnapshot)
		if err != nil {
			return Result{}, newReadError(input.BaselineFile, err)
		}
	}
	result, err := readFile(env.Caller().ResolvePath(input.File), func(file io.Reader) (Result, error) {
		return summarizeFile(env.Caller().ResolvePath(input.File), bufio.NewReader(file), env.Caller().Dir, baseline)
	})
	if err != nil {
		return Result{}, newReadError(input.File, err)
	}
	result.IsDone = true
	result.Paths = []string{}
	return result, nil
}

// summarizeFile detects the file's format from its first bytes, and summarizes it.
func summarizeFile(path string, file *bufio.Reader, root string, baseline heap.ClassStats) (result Result, err error) {
	prefix, _ := file.Peek(256) // for a short file, the parser reports the error
	trimmedPrefix := bytes.TrimSpace(prefix)
	isBinary := bytes.ContainsFunc(prefix, func(r rune) bool { return r < ' ' && r != '\t' && r != '\r' && r != '\n' })
	info, err := os.Stat(path)
	if err != nil {
		return result, err
	}
	result.Kind = "trace"
	switch {
	case baseline != nil || !isBinary && bytes.Contains(trimmedPrefix[:min(64, len(trimmedPrefix))], []byte(`"snapshot"`)):
		stats, err := heap.ReadSnapshot(file)
		return Result{Kind: "heap", Heap: stats.Summarize(baseline)}, err
	case bytes.HasPrefix(prefix, []byte("PK")):
		result.CPU, err = readInstruments(path, root)
	case !isBinary && bytes.HasPrefix(trimmedPrefix, []byte("<")):
		result.CPU, err = cpu.ReadInstruments(file, 0, root)
	case info.Size() > 1<<30:
		err = errors.New("only a heap snapshot or an Instruments table may be larger than 1 GB")
	case isBinary && prefix[0] == '\n':
		result.Trace, err = trace.ReadPerfetto(file)
	default:
		return summarizeJSON(file, info.Size(), root)
	}
	return result, err
}

// summarizeJSON loads a profile into memory, which takes several times its file size. It streams a trace that is
// larger than maxBytes.
func summarizeJSON(file io.Reader, size int64, root string) (Result, error) {
	const maxBytes = 256 << 20
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, maxBytes)+2*bytes.MinRead)) // preallocated to avoid growth
	_, err := buffer.ReadFrom(io.LimitReader(file, maxBytes+1))
	data := buffer.Bytes()
	if err != nil {
		return Result{}, err
	}
	if len(data) > maxBytes {
		if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) || bytes.Contains(data, []byte(`"traceEvents"`)) {
			if summary, err := trace.ReadChromium(io.MultiReader(bytes.NewReader(data), file)); err == nil {
				return Result{Kind: "trace", Trace: summary}, nil
			}
		}
		return Result{}, errors.New("of JSON files, only a heap snapshot or a complete trace may be larger than 256 MB")
	}
	if profile, err := cpu.Parse(data); err == nil {
		return Result{Kind: "cpu", CPU: profile.Summarize(profile.GetFrames(root))}, nil
	}
	if renders := readRenders(data); renders != nil {
		return Result{Kind: "react", React: renders}, nil
	}
	if summary, err := trace.ReadChromium(bytes.NewReader(data)); err == nil {
		return Result{Kind: "trace", Trace: summary}, nil
	}
	if profile, err := cpu.ReadChunks(bytes.NewReader(data)); err == nil {
		return Result{Kind: "cpu", CPU: profile.Summarize(profile.GetFrames(root))}, nil
	}
	return Result{}, errors.New("the file is not a profile with samples or commits, a heap snapshot or a trace")
}

// readFile calls parse with the content of a regular file, decoded according to its byte order mark.
func readFile[T any](path string, parse func(io.Reader) (T, error)) (zero T, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return zero, errors.New("the path is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return zero, err
	}
	defer file.Close()
	return parse(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
}
