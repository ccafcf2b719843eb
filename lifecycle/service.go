package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/workspace"
)

const (
	// defaultServiceTimeout bounds the wait for a service's readiness.
	defaultServiceTimeout = time.Minute

	stopCommandTimeout  = 45 * time.Second // Docker gives each container 10 s to exit
	readyCommandTimeout = 10 * time.Second
	readyCommandDelay   = 250 * time.Millisecond // added between runs of a ready command
)

// service is the state machine of one of a project's backends.
type service struct {
	managedProcess
	name string

	// callerEnviron is the environment of the call that started the service, or nil after adoption. It is guarded like child.
	callerEnviron []string
}

// serviceRecord is the part of a service's ownership record that Metro's does not have. Its values come from the
// config at the time of the start, so that the service can be stopped after the project has changed or been deleted.
type serviceRecord struct {
	StopCommand  string            `json:"stop"`
	ReadyPath    string            `json:"readyPath"`
	ReadyCommand string            `json:"readyCommand"`
	Directory    string            `json:"cwd"`
	Variables    map[string]string `json:"variables"` // the configured variables and the ports
	Ports        map[string]int    `json:"ports"`     // keyed by port name
	DependsOn    []string          `json:"dependsOn"`
	ConfigDigest string            `json:"config"`
}

// servicePlan is the input of one service start. It is never written to disk.
type servicePlan struct {
	config       workspace.Service // without placeholders
	ports        map[string]int
	environ      []string
	timeout      time.Duration
	dependencies map[string]*startAttempt // the attempts that must succeed first, keyed by service name
}

func (p servicePlan) hashConfig() string { return workspace.ShortHash(fmt.Sprintf("%#v", p.config)) }

// openService adopts or cleans up the process that an earlier supervisor recorded for the service called name.
func openService(root, projectStateDir, name string, allocator *ports.Allocator, recorder Recorder) *service {
	stateDir := filepath.Join(projectStateDir, serviceDirPrefix+name)
	s := &service{name: name}
	s.managedProcess = managedProcess{
		processSpec: processSpec{
			label: "service " + name, title: "service " + name + " of " + root, logSource: "service",
			startErrorCode: ErrServiceStartFailed, stopErrorCode: ErrServiceStopFailed,
			root: root, stateDir: stateDir, recordPath: filepath.Join(stateDir, serviceRecordFile), portKey: ports.GetServiceKey(root, name, workspace.MainPort),
		},
		program: s, allocator: allocator, recorder: recorder,
	}
	s.adoptRecordedProcess()
	return s
}

// joinOrBeginStart returns the start attempt to wait for, or nil if the service is ready or the call failed.
func (s *service) joinOrBeginStart(ctx context.Context, plan servicePlan) (*startAttempt, error) {
	if err := s.beginOperation(ctx); err != nil {
		return nil, err
	}
	defer s.endOperation()
	record := s.getRecord()
	state, attempt := s.getStateAndAttempt()
	switch {
	case state == StateStarting:
		return attempt, nil
	case state == StateReady && record.isServiceRunning():
		if record.Service.ConfigDigest != plan.hashConfig() {
			op.Warn(ctx, "the configuration of %s has changed since it started; rnws restart applies it", s.label)
		}
		return nil, nil
	}
	s.cleanUpIfExited()
	if _, err := s.stopTree(StopOptions{Kill: true}); err != nil {
		return nil, err
	}
	config := plan.config
	s.callerEnviron = plan.environ
	attempt = s.beginAttempt(ownershipRecord{
		Root: s.root, RootID: getDirectoryID(s.root), Owner: OwnerRnws, Port: plan.ports[workspace.MainPort],
		Service: serviceRecord{
			StopCommand: config.Stop, ReadyPath: config.Ready.Path, ReadyCommand: config.Ready.Command,
			Directory: config.Directory, Variables: config.Env, Ports: plan.ports, DependsOn: config.DependsOn, ConfigDigest: plan.hashConfig(),
		},
	})
	launchService := func(ctx context.Context, attempt *startAttempt) error { return s.launchProcess(ctx, plan, attempt) }
	s.runMonitor(&launcher{restart: launchService, start: func(ctx context.Context, attempt *startAttempt) error {
		if err := s.waitForDependencies(ctx, plan); err != nil {
			return err
		}
		return launchService(ctx, attempt)
	}}, attempt)
	return attempt, nil
}

func (s *service) waitForDependencies(ctx context.Context, plan servicePlan) error {
	for name, attempt := range plan.dependencies {
		if _, err := attempt.waitForResult(ctx, StartResult{}, false); err != nil {
			return ErrServiceStartFailed.New("%s was not started, because service %s did not become ready", s.title, name).WithNext("rnws status")
		}
	}
	return nil
}

// launchProcess spawns the service and waits until it is ready.
func (s *service) launchProcess(ctx context.Context, plan servicePlan, attempt *startAttempt) error {
	if info, err := os.Stat(plan.config.Directory); err != nil || !info.IsDir() {
		return ErrServiceStartFailed.New("the working directory of %s, %s, is not a directory", s.title, plan.config.Directory).
			WithNext(`correct "services.%s.cwd" in .rnws/config.json`, s.name)
	}
	for _, port := range plan.ports {
		if ports.FindListeningAddr(port) != "" {
			return s.newPortConflictError(ctx, port)
		}
	}
	if err := cmp.Or(os.MkdirAll(s.stateDir, 0o700), ctx.Err()); err != nil {
		return err
	}
	port := plan.ports[workspace.MainPort]
	s.logEvent("info", "starting %s on port %d", s.label, port)
	err := s.spawnTree(s.newCommand(plan.config.Start), func(record *ownershipRecord) { record.Deadline = time.Now().Add(plan.timeout) })
	if err != nil {
		return err
	}
	close(attempt.spawned)
	return s.waitUntilReady(ctx)
}

func (s *service) newPortConflictError(ctx context.Context, port int) *apierror.Error {
	listener, _ := ports.FindListener(ports.ListListeners(ctx, 0), port)
	return ports.ErrPortInUse.New("port %d of %s is held by another process (%s)", port, s.title, listener).
		WithDetail("port", port).WithNext("rnws restart, which moves the service to a free port")
}

// newCommand returns commandLine as a shell command with the service's directory and environment. After adoption, the
// supervisor's environment replaces the caller's. If the directory has been deleted, the state directory replaces it.
func (s *service) newCommand(commandLine string) *exec.Cmd {
	record := s.getRecord().Service
	env := process.Environment(s.callerEnviron)
	if env == nil {
		env = os.Environ()
	}
	for name, value := range record.Variables {
		env = env.Set(name, value)
	}
	cmd := launch.NewProjectCommand(commandLine, record.Directory, env)
	if !locks.FileExists(record.Directory) {
		cmd.Dir = s.stateDir
	}
	return cmd
}

// runCommand runs commandLine to completion. Its error includes the last lines of output.
func (s *service) runCommand(ctx context.Context, commandLine string, timeout time.Duration) error {
	const maxOutputLines = 5
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no exit within %s", timeout))
	defer cancel()
	var lastLines []string
	exitState, err := process.RunTask(ctx, s.getTaskDir(), s.newCommand(commandLine), func(_ string, lines []tail.Line) {
		for _, line := range lines {
			lastLines = append(lastLines[max(0, len(lastLines)-maxOutputLines+1):], fmt.Sprintf("%.300s", line.Text))
		}
	})
	if err == nil && exitState != nil && !exitState.Success() {
		err = errors.New(exitState.String())
	}
	if err != nil && len(lastLines) > 0 {
		return fmt.Errorf("%w: %s", err, strings.Join(lastLines, " | "))
	}
	return err
}

func (s *service) getTaskDir() string { return filepath.Join(s.stateDir, "task") }

// isDetached reports whether the service may run outside its process tree, as a container does.
func (r ownershipRecord) isDetached() bool { return r.Service.StopCommand != "" && r.Server.PID == 0 }

// isServiceRunning does not require the process that listened first, because a file watcher such as nodemon replaces it.
func (r ownershipRecord) isServiceRunning() bool {
	return r.Claim.Leader.IsAlive() || r.Server.IsAlive() || r.isDetached() && (r.Addr == "" || ports.FindListeningAddr(r.Port) != "")
}

func (s *service) isRunning(record ownershipRecord) bool {
	exitState := s.child.Tree.ExitState()
	if record.isDetached() && exitState != nil && !exitState.Success() {
		return false
	}
	return record.isServiceRunning()
}

// stop stops the service and returns its steps.
func (s *service) stop(ctx context.Context, options StopOptions) (StopResult, error) {
	if err := s.beginOperation(ctx); err != nil {
		return StopResult{}, err
	}
	defer s.endOperation()
	s.stopMonitor()
	return s.stopOwnedProcess(ctx, options)
}

// stopProcesses runs the stop command and then signals the remaining processes. If a port of a detached service stays
// open, it fails, so that the record is retained for a retry; options.Kill only logs that failure.
func (s *service) stopProcesses(options StopOptions) (steps []string, err error) {
	record := s.getRecord()
	if record.Service.StopCommand != "" {
		step := "ran the stop command"
		level := "info"
		if err := s.runCommand(context.Background(), record.Service.StopCommand, stopCommandTimeout); err != nil {
			step = fmt.Sprintf("the stop command failed (%v)", err)
			level = "warn"
		}
		s.logEvent(level, "%s: %s", s.label, step)
		steps = append(steps, step)
	}
	signalSteps, err := s.signalTree(options)
	if err := cmp.Or(err, process.StopOrphanedTask(s.getTaskDir())); err != nil || !record.isDetached() {
		return append(steps, signalSteps...), err
	}
	for _, port := range record.Service.Ports {
		if waitUntilPortIsFree(port) {
			continue
		}
		err := fmt.Errorf("%s, and port %d is still open", steps[0], port)
		if !options.Kill {
			return append(steps, signalSteps...), err
		}
		s.logEvent("warn", "%s may still be running: %v", s.label, err)
	}
	return append(steps, signalSteps...), nil
}
