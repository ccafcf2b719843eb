package lifecycle

import (
	"cmp"
	"context"
	"path/filepath"

	"rnws/lifecycle/launch"
	"rnws/lifecycle/process"
	"rnws/lifecycle/tail"
	"rnws/workspace/prepare"
)

// installPackages runs the package manager as an owned process tree, so that it can be stopped and cleaned up like
// Metro.
func (m *Metro) installPackages(ctx context.Context, plan *launch.Plan, attempt *startAttempt) error {
	ctx, cancel := context.WithTimeoutCause(ctx, InstallTimeout, ErrInstallFailed.New("%s did not finish in %s", plan.DescribeInstall(), InstallTimeout))
	defer cancel()
	attempt.reportProgress("running %s", plan.DescribeInstall())

	// The apps of a monorepo share one install root, which concurrent installs would corrupt.
	lock, err := prepare.AcquireLock(ctx, prepare.GetLockPath(filepath.Dir(m.stateDir), plan.GetInstallRoot()))
	if err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // the OS releases the lock when the supervisor exits

	cmd, err := plan.Env.NewCommand(plan.GetInstallRoot(), string(plan.GetPackageManager()), "install")
	if err != nil {
		return err
	}
	m.logEvent("info", "running %s", plan.DescribeInstall())
	if err := m.spawnTree(cmd, func(record *ownershipRecord) { record.IsInstalling = true }); err != nil {
		return err
	}
	child := m.child
	select {
	case <-child.Tree.Exited():
	case <-ctx.Done():
	}
	if _, err := m.stopTree(StopOptions{}); err != nil || ctx.Err() != nil {
		return cmp.Or(err, context.Cause(ctx))
	}
	if !child.Tree.ExitState().Success() {
		return appendOutput(ErrInstallFailed.New("%s failed%s", plan.DescribeInstall(), child.DescribeExit()).
			WithNext("fix the cause, then run rnws up --install"), child.Output.GetErrorSummary())
	}
	if plan.OnInstalled != nil {
		plan.OnInstalled()
	}
	return nil
}

func getOfflineInstallDir(stateDir string) string { return filepath.Join(stateDir, "install") }

// RunOfflineInstall runs the plan's package manager with args as an owned process tree, without letting Corepack use
// the network or edit package.json. The caller must have the install root's lock.
func RunOfflineInstall(ctx context.Context, plan *launch.Plan, stateDir string, args []string) error {
	env := plan.Env.Set("COREPACK_ENABLE_NETWORK", "0").Set("COREPACK_ENABLE_AUTO_PIN", "0").Set("npm_config_update_notifier", "false")
	cmd, err := env.NewCommand(plan.GetInstallRoot(), string(plan.GetPackageManager()), args...)
	if err != nil {
		return err
	}
	lastLine := ""
	exitState, err := process.RunTask(ctx, getOfflineInstallDir(stateDir), cmd, func(_ string, lines []tail.Line) {
		for _, line := range lines {
			if !line.IsProgressBar {
				lastLine = line.Text
			}
		}
	})
	if err == nil && !exitState.Success() {
		err = ErrInstallFailed.New("%s failed with %s: %s", plan.DescribeInstall(), exitState, lastLine)
	}
	return err
}

// StopOrphanedInstall stops the RunOfflineInstall that a previous supervisor left running for stateDir, if any.
func StopOrphanedInstall(stateDir string) error {
	return process.StopOrphanedTask(getOfflineInstallDir(stateDir))
}
