package profile

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"

	"rnws/internal/cdp"
	"rnws/observe/job"
	"rnws/observe/perf/cpu"
	"rnws/observe/perf/heap"
)

// callEngine sends one CDP request. Any request can crash a busy Hermes, so a profile sends as few as possible.
func (p profileRun) callEngine(ctx context.Context, method string, result any) error {
	err := p.app.CallEngine(ctx, method, nil, result)
	if _, isEngineError := errors.AsType[*cdp.Error](err); isEngineError {
		err = ErrFailed.New("the runtime rejected %s: %w", method, err).WithNext("stop any other profiler of the app, such as DevTools, and try again")
	}
	select {
	case <-p.app.Done():
		if err != nil {
			return ErrFailed.New("the app stopped or lost its connection during the profile").WithNext("run rnws errors to check for a crash, then try again")
		}
	default:
	}
	return cmp.Or(p.app.CheckRunAlive(), err)
}

func (p profileRun) recordCPU(jobCtx context.Context, onStart func(Result)) (Result, error) {
	if p.app.IsPage() {
		if err := p.callEngine(jobCtx, "Profiler.enable", nil); err != nil {
			return Result{}, err
		}
	}
	// A canceled request may still start the sampler, so continue to Profiler.stop in that case.
	if err := p.callEngine(jobCtx, "Profiler.start", nil); err != nil && jobCtx.Err() == nil {
		return Result{}, err
	}
	onStart(Result{})
	ctx, cancel := waitForStop(jobCtx)
	defer cancel()
	var stopResult struct{ Profile json.RawMessage }
	if err := p.callEngine(ctx, "Profiler.stop", &stopResult); err != nil {
		return Result{}, err
	}
	profile, err := cpu.Parse(stopResult.Profile)
	if err != nil {
		return Result{}, ErrFailed.New("cannot parse the CPU profile: %w", err).WithNext("record for longer, and without a reload")
	}
	frames, err := p.symbolicator.Resolve(ctx, profile.GetPositions())
	profile.ApplySourceFrames(frames)
	return Result{CPU: profile.Summarize(frames), Paths: p.paths, Note: formatUnmappedNote(err)}, writeJSON(p.paths[0], profile)
}

func formatUnmappedNote(err error) string {
	if err == nil {
		return ""
	}
	return "some positions are not mapped to source files: " + err.Error()
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	return cmp.Or(err, os.WriteFile(path, data, 0o600))
}

func (p profileRun) recordHeap(jobCtx context.Context, onStart func(Result)) (Result, error) {
	baselineStats, err := p.takeHeapSnapshot(jobCtx, p.paths[0])
	if err != nil {
		return Result{}, err
	}
	initialResult := Result{Heap: baselineStats.Summarize(nil), Paths: p.paths[:1]}
	onStart(initialResult)
	ctx, cancel := waitForStop(jobCtx)
	defer cancel()
	if !job.IsFinishRequested(jobCtx) {
		initialResult.Note = "the profile ended without profile stop, so there is no second snapshot"
		return initialResult, nil
	}
	finalStats, err := p.takeHeapSnapshot(ctx, p.paths[1])
	if err != nil {
		return initialResult, err
	}
	return Result{Heap: finalStats.Summarize(baselineStats), Paths: p.paths}, nil
}

// takeHeapSnapshot writes each chunk to path as it arrives. All chunks arrive before the response.
func (p profileRun) takeHeapSnapshot(ctx context.Context, path string) (heap.ClassStats, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var writerMu sync.Mutex // guards writer against a chunk that arrives while ctx is being canceled
	writer := bufio.NewWriter(file)
	removeListener := p.app.AddListener(func(method string, params json.RawMessage) {
		var event struct{ Chunk string }
		if method == "HeapProfiler.addHeapSnapshotChunk" && json.Unmarshal(params, &event) == nil {
			writerMu.Lock()
			defer writerMu.Unlock()
			_, _ = writer.WriteString(event.Chunk) // Flush returns the error
		}
	})
	err = p.callEngine(ctx, "HeapProfiler.takeHeapSnapshot", nil)
	removeListener()
	writerMu.Lock()
	defer writerMu.Unlock()
	if err := cmp.Or(err, writer.Flush()); err != nil {
		return nil, err
	}
	stats, err := readFile(path, heap.ReadSnapshot)
	if err != nil {
		return nil, ErrFailed.New("cannot parse the heap snapshot: %w", err).WithNext("try again")
	}
	return stats, nil
}
