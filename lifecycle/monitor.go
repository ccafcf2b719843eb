package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/locks"
)

const (
	leaderExitTimeout     = 500 * time.Millisecond
	maxRestarts           = 3
	restartDelay          = 200 * time.Millisecond // multiplied by the restart number
	crashCountResetUptime = 10 * time.Minute       // uptime after which the crash count is reset
)

// monitor is the goroutine that starts a process, waits for it to exit and restarts it.
type monitor struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// launchFunc spawns a process and waits until it is ready. On failure, it leaves no process running.
type launchFunc func(context.Context, *startAttempt) error

// launcher starts a process. Its functions contain the caller's environment, so an adopted process has no launcher.
type launcher struct {
	start, restart launchFunc
	onReady        func(context.Context) // runs in the background after the first start; may be nil
}

// startMonitorGoroutine runs body as the monitor goroutine.
func (m *managedProcess) startMonitorGoroutine(body func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	newMonitor := &monitor{cancel, make(chan struct{})}
	m.monitor = newMonitor
	panics.Go(func() {
		defer close(newMonitor.done)
		body(ctx)
	})
}

// runMonitor starts the monitor goroutine. A nil attempt means that the process is already ready. With a nil launcher,
// the monitor waits for a process that was spawned earlier, and does not restart it.
func (m *managedProcess) runMonitor(processLauncher *launcher, attempt *startAttempt) {
	if processLauncher == nil {
		processLauncher = &launcher{start: func(ctx context.Context, _ *startAttempt) error { return m.program.waitUntilReady(ctx) }}
	}
	m.startMonitorGoroutine(func(ctx context.Context) {
		if attempt != nil {
			if err := panics.Try(func() error { return m.runAttempt(ctx, processLauncher.start, attempt) }); err != nil {
				if ctx.Err() == nil {
					m.logEvent("error", "%v", err)
					m.setState(StateStopped, err.Error())
				}
				attempt.finish(err)
				return
			}
			attempt.finish(nil)
		}
		ctx, cancel := context.WithCancel(ctx)
		var backgroundTasks panics.Group
		defer backgroundTasks.Wait()
		defer cancel()
		if processLauncher.onReady != nil {
			backgroundTasks.Go(func() { processLauncher.onReady(ctx) })
		}
		panics.Restart(ctx, func() { m.restartOnCrash(ctx, processLauncher.restart) })
	})
}

// stopMonitor cancels the monitor and waits for it to return. It does not affect the process tree.
func (m *managedProcess) stopMonitor() {
	if m.monitor != nil {
		m.monitor.cancel()
		<-m.monitor.done
		m.monitor = nil
	}
}

// runAttempt calls launchProcess, and names the cause if ctx is canceled.
func (m *managedProcess) runAttempt(ctx context.Context, launchProcess launchFunc, attempt *startAttempt) error {
	err := launchProcess(ctx, attempt)
	if err != nil && ctx.Err() != nil {
		return apierror.Canceled.New("the start of %s was canceled by another command", m.title).WithNext("rnws up")
	}
	return err
}

// restartOnCrash calls restart each time the process exits, at most maxRestarts times in a row. restart may be nil.
func (m *managedProcess) restartOnCrash(ctx context.Context, restart launchFunc) {
	for crashCount := 0; m.waitForExit(ctx); {
		record := m.getRecord()
		reason := m.describeExit()
		if time.Since(record.ReadyTime) > crashCountResetUptime {
			crashCount = 0
		}
		if restart == nil || record.Owner == OwnerExternal {
			m.cleanUpAfterExit(reason)
			return
		}
		for {
			crashCount++
			if crashCount > maxRestarts {
				m.cleanUpAfterExit(fmt.Sprintf("restart limit of %d reached: %s", maxRestarts, reason))
				return
			}
			err := m.restartAfterCrash(ctx, restart, crashCount, reason)
			if err == nil || ctx.Err() != nil {
				break
			}
			reason = err.Error()
		}
	}
}

// waitForExit blocks until a ready process exits. It returns false if ctx is canceled first.
func (m *managedProcess) waitForExit(ctx context.Context) bool {
	record := m.getRecord()
	var exited <-chan struct{}
	if m.child != nil {
		exited = m.child.Tree.Exited()
	}
	for ctx.Err() == nil && m.program.isRunning(record) {
		var timer <-chan time.Time
		if record.Server.IsAlive() {
			record.Server.WaitForExit(ctx)
			if exited == nil {
				continue
			}
			// The leader's exit status, which describeExit reports, follows shortly.
			if record.Server != record.Claim.Leader {
				timer = time.After(leaderExitTimeout)
			}
		} else {
			timer = syncutil.AfterAligned(locks.ExitPollInterval)
		}
		select {
		case <-ctx.Done():
		case <-exited: // the leader exited, but the server process may still be running
			exited = nil
		case <-timer:
		}
	}
	return ctx.Err() == nil
}

func (m *managedProcess) describeExit() string {
	record := m.getRecord()
	if record.Owner == OwnerExternal {
		return fmt.Sprintf("the external Metro on port %d has exited", record.Port)
	}
	return fmt.Sprintf("%s (pid %d) exited unexpectedly%s", m.label, cmp.Or(record.Server.PID, record.Claim.Leader.PID), m.child.DescribeExit())
}

// cleanUpAfterExit kills the rest of the tree of a process that has exited and will not be restarted, and sets the
// final state.
func (m *managedProcess) cleanUpAfterExit(reason string) {
	state := StateCrashed
	level := "error"
	if m.getRecord().Owner == OwnerExternal {
		state = StateStopped
		level = "warn"
	}
	m.setState(StateStopping, reason)
	if _, err := m.stopTree(StopOptions{Kill: true}); err != nil {
		reason += "; " + err.Error()
	}
	m.logEvent(level, "%s", reason)
	m.setState(state, reason)
}

// restartAfterCrash runs a new start attempt, which a concurrent call of Up can join.
func (m *managedProcess) restartAfterCrash(ctx context.Context, restart launchFunc, restartNumber int, reason string) (err error) {
	attempt := newStartAttempt()
	defer func() { attempt.finish(err) }()
	m.mu.Lock()
	m.attempt = attempt
	m.status.Restarts++
	m.mu.Unlock()
	m.setState(StateStarting, reason)

	_, err = m.stopTree(StopOptions{Kill: true})
	m.logEvent("error", "%s", reason) // recorded after stopTree, so that the message follows the final output
	if err != nil {
		return err
	}
	m.logEvent("warn", "restarting %s (%d of %d)", m.label, restartNumber, maxRestarts)
	_ = syncutil.Sleep(ctx, time.Duration(restartNumber)*restartDelay)
	return m.runAttempt(ctx, restart, attempt)
}

// cleanUpIfExited handles the exit of a ready process that the monitor has not detected yet. It stops the monitor.
func (m *managedProcess) cleanUpIfExited() {
	m.stopMonitor()
	if m.Status().State == StateReady {
		m.cleanUpAfterExit(m.describeExit())
	}
}
