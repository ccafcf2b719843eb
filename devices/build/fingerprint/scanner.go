package fingerprint

import (
	"cmp"
	"context"
	"path/filepath"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
	"rnws/lifecycle/process"
	"rnws/locks"
	"rnws/workspace"
)

// Scanner computes the fingerprints of one project for one platform. It is safe for concurrent use.
type Scanner struct {
	platform devices.Platform
	stateDir string

	mu                 syncutil.Mutex // guards the fields below and the files in stateDir
	memo               *memo          // nil until it is loaded
	environ            []string       // of the last Compute or Update
	discoveryStartTime time.Time      // zero for a discovery that an earlier supervisor stored
}

// memo is the reusable part of the last scan. It is stored, so it has only digests of the environment's values.
type memo struct {
	FormatVersion string
	Discovery     discovery
	TriggersHash  string // empty if a trigger changed during the discovery
	VariablesHash string
	Summaries     map[string]fileSummary
}

// NewScanner returns a Scanner that stores its files in stateDir.
func NewScanner(platform devices.Platform, stateDir string) *Scanner {
	return &Scanner{platform: platform, stateDir: stateDir}
}

// Compute evaluates the config and reads every input again. Use it to select or store a build, because a config can
// depend on anything, such as the time. Simultaneous calls share one evaluation.
func (s *Scanner) Compute(ctx context.Context, project workspace.Project, environ []string) (Result, error) {
	callTime := time.Now()
	return s.runLocked(ctx, func() (Result, error) {
		s.environ = environ
		return s.scanProject(ctx, project, callTime)
	})
}

// Update is Compute, but it starts no process unless a file or variable that the list of inputs depends on has
// changed, and it reads only the files that have changed.
func (s *Scanner) Update(ctx context.Context, project workspace.Project, environ []string) (Result, error) {
	return s.runLocked(ctx, func() (Result, error) {
		s.environ = environ
		return s.scanProject(ctx, project, time.Time{})
	})
}

// Recheck is Update with the environment of the last Compute or Update, so that its result does not depend on the
// caller's shell. It uses defaultEnviron if there has been no such call.
func (s *Scanner) Recheck(ctx context.Context, project workspace.Project, defaultEnviron []string) (Result, error) {
	return s.runLocked(ctx, func() (Result, error) {
		if s.environ == nil {
			s.environ = defaultEnviron
		}
		return s.scanProject(ctx, project, time.Time{})
	})
}

// RecordPrebuild calls prebuild, which must generate the native directory from the inputs of result, and records the
// files that it wrote. If an input changed meanwhile, the record matches no inputs.
func (s *Scanner) RecordPrebuild(ctx context.Context, project workspace.Project, result Result, prebuild func() error) error {
	if err := locks.RemoveFile(s.getRecordPath()); err != nil {
		return err
	}
	if err := prebuild(); err != nil {
		return err
	}
	_, err := s.runLocked(ctx, func() (Result, error) {
		current := s.newScan(ctx, project, discovery{}, nil)
		record := prebuildRecord{InputsHash: result.prebuildHash, Files: current.readNativeDirectory()}
		if current.err != nil {
			return Result{}, current.err
		}
		latest, err := s.scanProject(ctx, project, time.Time{})
		if err != nil || latest.prebuildHash != result.prebuildHash || len(latest.listWritesSince(result)) > 0 {
			record.InputsHash = "unknown"
		}
		return Result{}, locks.WriteRecord(s.getRecordPath(), record)
	})
	return err
}

// StopOrphan stops the discovery that a crashed supervisor left running, if any.
func (s *Scanner) StopOrphan() error { return process.StopOrphanedTask(s.getWorkDir()) }

func (s *Scanner) getRecordPath() string { return filepath.Join(s.stateDir, "prebuild.json") }
func (s *Scanner) getMemoPath() string   { return filepath.Join(s.stateDir, "inputs.json") }
func (s *Scanner) getWorkDir() string    { return filepath.Join(s.stateDir, "discovery") }

func (s *Scanner) runLocked(ctx context.Context, run func() (Result, error)) (Result, error) {
	if err := s.mu.Lock(ctx); err != nil {
		return Result{}, context.Cause(ctx)
	}
	defer s.mu.Unlock()
	return run()
}

func (s *Scanner) newScan(ctx context.Context, project workspace.Project, discovered discovery, summaries map[string]fileSummary) *scan {
	return &scan{
		fileReader: &fileReader{
			ctx: ctx, projectRoot: project.Root, generatedPatterns: discovered.GeneratedPatterns,
			previousSummaries: summaries, summaries: make(map[string]fileSummary, len(summaries)),
		},
		project: project, platform: s.platform, discovery: discovered,
		configInputs: inputSet{}, moduleInputs: inputSet{}, variables: map[string]bool{}, addedPaths: map[string]bool{},
	}
}

// scanProject reuses the last discovery if it is still valid and did not start before minStartTime.
func (s *Scanner) scanProject(ctx context.Context, project workspace.Project, minStartTime time.Time) (Result, error) {
	if s.memo == nil {
		s.memo = &memo{}
		if stored, err := locks.ReadRecord[memo](s.getMemoPath()); err == nil && stored.FormatVersion == formatVersion {
			s.memo = &stored
		}
	}
	next := *s.memo
	current := s.newScan(ctx, project, next.Discovery, next.Summaries)
	isValid := !s.discoveryStartTime.Before(minStartTime) && next.VariablesHash == hashVariables(s.environ, next.Discovery.Variables)
	if isValid {
		triggersHash, _ := current.readTriggers()
		isValid = triggersHash == next.TriggersHash
	}
	startTime := s.discoveryStartTime
	if !isValid {
		startTime = time.Now()
		discovered, err := runDiscovery(ctx, project, s.platform, s.environ, s.getWorkDir())
		if err != nil {
			return Result{}, cmp.Or(context.Cause(ctx), err)
		}
		current = s.newScan(ctx, project, discovered, nil)
		next = memo{FormatVersion: formatVersion, Discovery: discovered, VariablesHash: hashVariables(s.environ, discovered.Variables)}
		// The kernel takes file times from a clock that lags by up to one tick.
		const maxClockLag = 10 * time.Millisecond
		if triggersHash, lastModified := current.readTriggers(); lastModified.Before(startTime.Add(-maxClockLag)) {
			next.TriggersHash = triggersHash
		}
	}
	result := current.computeResult(s.environ, s.getRecordPath())
	if current.err != nil {
		return Result{}, current.err
	}
	next.Summaries = current.summaries
	s.memo = &next
	s.discoveryStartTime = startTime
	if !isValid {
		_ = locks.WriteRecord(s.getMemoPath(), next) // without it, the next supervisor repeats the discovery
	}
	return result, nil
}
