package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"rnws/internal/op"
	"rnws/lifecycle/cache"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
)

// maxPortConflicts is the number of retries on a new port after another process binds the selected one first.
const maxPortConflicts = 3

// launchMetro spawns Metro and waits until it is ready. It retries on a new port if another process binds the port
// first.
func (m *Metro) launchMetro(ctx context.Context, plan *launch.Plan, attempt *startAttempt) error {
	if err := os.MkdirAll(launch.GetTempDir(m.stateDir), 0o700); err != nil {
		return err
	}
	if plan.Install {
		if err := m.installPackages(ctx, plan, attempt); err != nil {
			return err
		}
	}
	if err := cache.ClearIfPlaceholdersChanged(launch.GetTempDir(m.stateDir), plan.Project.Config); err != nil {
		return err
	}
	seedCache := m.prepareCache(plan, attempt)
	deadline := time.Now().Add(cmp.Or(plan.Timeout, DefaultTimeout))
	var conflictingPorts []int
	for {
		port, err := m.reservePort(ctx, plan, attempt, conflictingPorts)
		if err != nil {
			return err
		}
		if err := m.spawnMetro(ctx, plan, attempt, port, deadline); err != nil {
			return err
		}
		if len(conflictingPorts) == 0 {
			close(attempt.spawned)
		}
		err = m.waitUntilReady(ctx)
		if err == nil {
			seedCache(ctx)
		}
		if errors.Is(err, ErrStartFailed) {
			return plan.DiagnoseStartFailure(err)
		}
		if !errors.Is(err, ports.ErrPortInUse) {
			return err
		}
		if owner, ok := m.findExternalMetro(ctx, plan.Project, port, metroProbeTimeout); ok {
			m.allocator.Release(m.root)
			m.attachExternalMetro(plan.Project, owner)
			attempt.publishEvent(progressEvent{op.Warn, "an external Metro for this project started concurrently"}, PortExternalSameProject)
			return nil
		}
		conflictingPorts = append(conflictingPorts, port)
		if plan.GetRequestedPort() != 0 || len(conflictingPorts) > maxPortConflicts {
			return err
		}
	}
}

// reservePort reserves the requested port, or else a free port that is not in conflictingPorts.
func (m *Metro) reservePort(ctx context.Context, plan *launch.Plan, attempt *startAttempt, conflictingPorts []int) (int, error) {
	port := plan.GetRequestedPort()
	if port != 0 {
		if ports.FindListeningAddr(port) != "" {
			return 0, findPortOwner(ctx, port, m.root).newConflictError(m.root)
		}
		reservedBy, err := m.allocator.Reserve(m.root, port)
		if reservedBy != "" {
			return 0, ports.ErrPortInUse.New("port %d is reserved for the Metro of %s, which is starting or suspended", port, reservedBy).
				WithDetail("state", PortExternalOtherProject).WithDetail("port", port).WithNext("choose another port: rnws up --port PORT")
		}
		return port, err
	}
	assignedPort := m.allocator.GetAssignedPort(m.root)
	port, err := m.allocator.Allocate(m.root, conflictingPorts)
	if err == nil && assignedPort != 0 && port != assignedPort {
		owner := findPortOwner(ctx, assignedPort, m.root)
		message := fmt.Sprintf("%v, so %s moves to port %d", owner.newConflictError(m.root), plan.Project.Name, port)
		m.logEvent("warn", "%s", message)
		attempt.publishEvent(progressEvent{op.Warn, message}, owner.getPortState(m.root))
	}
	return port, err
}

func (m *Metro) spawnMetro(ctx context.Context, plan *launch.Plan, attempt *startAttempt, port int, deadline time.Time) error {
	lan := m.getRecord().LAN
	env, err := plan.PrepareEnvironment(ctx, m.stateDir, getRecordPath(m.stateDir), port, lan)
	if err != nil {
		return err
	}
	cmd, displayCommand, err := plan.BuildCommand(env, port, lan)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	if err := storeLANSetting(m.stateDir, lan); err != nil {
		return err
	}
	m.logEvent("info", "starting Metro on port %d: %s", port, displayCommand)
	err = m.spawnTree(cmd, func(record *ownershipRecord) {
		record.Port = port
		record.Deadline = deadline
	})
	if err != nil {
		return err
	}
	attempt.reportProgress("starting the Metro of %s on port %d", plan.Project.Name, port)
	return nil
}
