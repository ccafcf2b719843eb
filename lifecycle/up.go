package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"rnws/internal/op"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/workspace"
)

// Up starts the project's Metro unless one is running. Concurrent calls share one start attempt, which continues if a
// caller's ctx is canceled.
func (m *Metro) Up(ctx context.Context, project workspace.Project, options launch.Options) (StartResult, error) {
	plan, err := launch.NewPlan(project, options)
	if err != nil {
		return StartResult{}, err
	}
	if err := m.beginOperation(ctx); err != nil {
		return StartResult{}, err
	}
	result, attempt, err := m.joinOrBeginStart(ctx, plan)
	m.endOperation()
	if attempt == nil {
		return result, err
	}
	if result.WasRunning && options.Timeout > 0 { // the attempt itself uses the first caller's timeout
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, options.Timeout)
		defer cancel()
	}
	return attempt.waitForResult(ctx, result, options.NoWait)
}

// Restart stops the project's Metro if it is running, and starts it again. Zero fields of options default to the
// previously requested values.
func (m *Metro) Restart(ctx context.Context, project workspace.Project, options launch.Options) (StartResult, error) {
	if err := m.beginOperation(ctx); err != nil {
		return StartResult{}, err
	}
	result, attempt, err := m.stopAndBeginStart(ctx, project, options)
	m.endOperation()
	if attempt == nil {
		return result, err
	}
	return attempt.waitForResult(ctx, result, options.NoWait)
}

// joinOrBeginStart returns the start attempt to wait for, or nil if Metro is ready or the call failed.
func (m *Metro) joinOrBeginStart(ctx context.Context, plan *launch.Plan) (StartResult, *startAttempt, error) {
	if m.Status().State == StateReady {
		switch err := m.Verify(ctx); {
		case errors.Is(err, ErrNotRunning): // Metro exited and the monitor has not detected it yet
			m.cleanUpIfExited()
			return m.beginStart(ctx, plan)
		case err != nil:
			return StartResult{}, nil, err
		}
	}
	state, attempt := m.getStateAndAttempt()
	if state != StateReady && state != StateStarting {
		return m.beginStart(ctx, plan)
	}

	record := m.getRecord()
	if err := checkOptionsMatch(ctx, plan, record); err != nil {
		return StartResult{}, nil, err
	}
	if record.StopWhenIdle && !plan.StopWhenIdle {
		if err := m.updateRecord(func(record *ownershipRecord) { record.StopWhenIdle = false }); err != nil {
			return StartResult{}, nil, err
		}
		m.recorder.OnStatusChange()
	}
	result := StartResult{WasRunning: true, PortState: PortOwnedRunning}
	if record.Owner == OwnerExternal {
		result.PortState = PortExternalSameProject
	}
	if state == StateStarting {
		return result, attempt, nil
	}
	lanURL := record.getLANURL() // the host's network address may have changed
	m.mu.Lock()
	m.status.LANURL = lanURL
	m.mu.Unlock()
	return result, nil, nil
}

// beginStart attaches to an external Metro of the project if there is one, and otherwise begins a start attempt.
func (m *Metro) beginStart(ctx context.Context, plan *launch.Plan) (StartResult, *startAttempt, error) {
	m.stopMonitor()
	result := StartResult{PortState: PortFree}
	externalState := PortExternalSameProject
	if m.Status().State == StateCrashed {
		result.PortState = PortStaleLockFree
		externalState = PortStaleLockExternal
	}
	if _, err := m.stopTree(StopOptions{Kill: true}); err != nil {
		return StartResult{}, nil, err
	}
	state := m.Status().State
	if !state.isInactive() { // the monitor was stopped during a restart
		m.setState(StateStopped, "")
	}
	if owner, ok := m.findExternalMetro(ctx, plan.Project, plan.Port, metroProbeTimeout); ok {
		m.attachExternalMetro(plan.Project, owner)
		m.startMonitor(nil, nil)
		return StartResult{WasRunning: true, PortState: externalState}, nil, checkOptionsMatch(ctx, plan, m.getRecord())
	}
	if err := cmp.Or(ctx.Err(), plan.CheckCLIInstalled()); err != nil {
		return StartResult{}, nil, err
	}
	attempt := m.beginAttempt(ownershipRecord{
		Root:              m.root,
		RootID:            getDirectoryID(m.root),
		Kind:              plan.Project.Kind,
		Owner:             OwnerRnws,
		Port:              plan.GetRequestedPort(),
		LAN:               resolveLANSetting(plan.LAN, m.stateDir),
		WatchFolders:      plan.AllWatchFolders,
		StopWhenIdle:      plan.StopWhenIdle,
		RequestedOptions:  requestedOptions{plan.Port, plan.WatchFolders, plan.PackageManager},
		PlaceholderDigest: plan.Project.Config.HashPlaceholderVariables(),
	})
	m.startMonitor(plan, attempt)
	return result, attempt, nil
}

// planRestart returns the plan of a restart, or the reason to reject the restart before the running Metro is stopped.
func (m *Metro) planRestart(ctx context.Context, project workspace.Project, options launch.Options) (*launch.Plan, error) {
	record := m.getRecord()
	isRunning := !m.Status().State.isInactive()
	if isRunning && record.Owner == OwnerExternal && record.isServerRunning() {
		return nil, newExternalRestartError(record)
	}
	options.Port = cmp.Or(options.Port, record.RequestedOptions.Port)
	options.PackageManager = cmp.Or(options.PackageManager, record.RequestedOptions.PackageManager)
	if len(options.WatchFolders) == 0 {
		options.WatchFolders = record.RequestedOptions.WatchFolders
	}
	options.StopWhenIdle = options.StopWhenIdle && (record.StopWhenIdle || !isRunning)

	plan, err := launch.NewPlan(project, options)
	if err != nil || !isRunning {
		return plan, err
	}
	if err := plan.CheckCLIInstalled(); err != nil {
		return nil, err
	}
	port := plan.GetRequestedPort()
	if port != 0 && port != record.Port && ports.FindListeningAddr(port) != "" {
		return nil, findPortOwner(ctx, port, m.root).newConflictError(m.root)
	}
	return plan, nil
}

func (m *Metro) stopAndBeginStart(ctx context.Context, project workspace.Project, options launch.Options) (StartResult, *startAttempt, error) {
	plan, err := m.planRestart(ctx, project, options)
	if err != nil {
		return StartResult{}, nil, err
	}
	if !m.Status().State.isInactive() {
		if _, err := m.stopLocked(ctx, StopOptions{}); err != nil {
			return StartResult{}, nil, err
		}
	}
	// The old Metro is stopped, so a canceled ctx must not prevent the new start.
	result, attempt, err := m.beginStart(context.WithoutCancel(ctx), plan)
	if result.WasRunning {
		return StartResult{}, nil, newExternalRestartError(m.getRecord())
	}
	return result, attempt, err
}

func newExternalRestartError(record ownershipRecord) error {
	return ErrExternal.New("the Metro of %s on port %d was not started by rnws, so rnws does not restart it", record.Root, record.Port).
		WithDetail("port", record.Port).WithNext("stop that Metro where it was started, then run rnws up")
}

// checkOptionsMatch returns ErrOptionsDiffer if plan requests an option that the Metro in record does not have.
func checkOptionsMatch(ctx context.Context, plan *launch.Plan, record ownershipRecord) error {
	state := PortOwnedRunning
	var difference, restartFlags string
	unwatchedIndex := slices.IndexFunc(plan.WatchFolders, func(directory string) bool { return !slices.Contains(record.WatchFolders, directory) })
	switch {
	case plan.Port != 0 && plan.Port != record.Port:
		state = PortOwnedOtherPort
		difference = fmt.Sprintf("is not on port %d", plan.Port)
		restartFlags = fmt.Sprintf("--port %d", plan.Port)
	case plan.LAN != nil && *plan.LAN && !record.LAN:
		difference = "listens on loopback only"
		restartFlags = "--lan"
	case plan.LAN != nil && !*plan.LAN && record.LAN:
		difference = "is open to the network"
		restartFlags = "--lan=false"
	case unwatchedIndex >= 0:
		difference = "does not watch " + plan.WatchFolders[unwatchedIndex]
		restartFlags = "with the same options"
	case plan.ResetCache:
		difference = "resets its cache only when it starts"
		restartFlags = "--reset-cache"
	default:
		warnAboutIgnoredOptions(ctx, plan, record)
		return nil
	}
	currentState := "starting"
	if record.Port != 0 {
		currentState = fmt.Sprintf("on port %d", record.Port)
	}
	err := ErrOptionsDiffer.New("the Metro of %s is already %s, and %s", plan.Project.Name, currentState, difference).WithNext("rnws restart %s", restartFlags)
	if record.Owner == OwnerExternal {
		state = PortExternalSameProject
		err = err.WithNext("stop that Metro where it was started, then repeat the command")
	}
	return err.WithDetail("state", state).WithDetail("port", record.Port)
}

func warnAboutIgnoredOptions(ctx context.Context, plan *launch.Plan, record ownershipRecord) {
	configuredPort := plan.GetRequestedPort()
	hasNewPort := record.RequestedOptions.Port == 0 && configuredPort != 0 && configuredPort != record.Port
	hasNewWatchFolder := slices.ContainsFunc(plan.AllWatchFolders, func(directory string) bool {
		return !slices.Contains(record.WatchFolders, directory)
	})
	hasNewVariables := record.PlaceholderDigest != plan.Project.Config.HashPlaceholderVariables()
	if record.Owner == OwnerExternal && hasNewVariables {
		op.Warn(ctx, `the Metro of %s was not started by rnws, so it does not receive the services' ports through "env"`, plan.Project.Name)
	}
	if record.Owner == OwnerRnws && (hasNewPort || hasNewWatchFolder || hasNewVariables) {
		op.Warn(ctx, "the configuration of %s has changed since its Metro started; rnws restart applies it", plan.Project.Name)
	}
	if plan.Install && !record.ReadyTime.IsZero() {
		op.Warn(ctx, "--install was ignored, because the Metro of %s is already running; use rnws restart --install", plan.Project.Name)
	}
	if plan.PackageManager != "" && plan.PackageManager != cmp.Or(record.RequestedOptions.PackageManager, plan.Project.PackageManager) {
		op.Warn(ctx, "the Metro of %s is already running, and was not started with %s", plan.Project.Name, plan.PackageManager)
	}
}
