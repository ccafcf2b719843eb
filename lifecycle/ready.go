package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/preload"
	"rnws/locks"
)

// waitUntilReady waits until the spawned Metro is ready. On failure it stops the process tree and returns an error
// with the cause. If ctx is canceled, the tree continues to run.
func (m *Metro) waitUntilReady(ctx context.Context) error {
	record := m.getRecord()
	child := m.child
	owner, err := m.pollWithStartCheck(ctx, record)
	if err == nil {
		err = m.markReady(record, owner)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	if _, err := m.stopTree(StopOptions{Timeout: time.Second}); err != nil {
		return err
	}
	// The tree has exited, so any listener on the port is another process. EADDRINUSE or EACCES in the output
	// indicates a port that is reserved by the OS or bound on another address.
	errorSummary := child.Output.GetErrorSummary()
	if ports.FindListeningAddr(record.Port) != "" || regexp.MustCompile(fmt.Sprintf(`(EADDRINUSE|listen EACCES).*:%d\b`, record.Port)).MatchString(errorSummary) {
		return findPortOwner(ctx, record.Port, m.root).newConflictError(m.root)
	}
	return appendOutput(apierror.From(err), errorSummary)
}

// pollWithStartCheck runs pollUntilReady, and fails early if the startCheck fails.
func (m *Metro) pollWithStartCheck(ctx context.Context, record ownershipRecord) (portOwner, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	check := &startCheck{tree: m.child.Tree, root: m.root, port: record.Port, preloadOption: preload.GetNodeOption(m.stateDir)}
	var checkGroup panics.FanOut
	defer checkGroup.Wait()
	defer cancel(nil)
	checkGroup.Go(func() { cancel(check.scanUntilFailure(ctx)) })
	owner, err := m.pollUntilReady(ctx, record, readinessCheck{probe: m.probeListener, newTimeoutError: m.newTimeoutError})
	return owner, cmp.Or(context.Cause(ctx), err)
}

func (m *Metro) probeListener(ctx context.Context, owner portOwner) (portOwner, string) {
	ctx, cancel := context.WithTimeout(ctx, statusRequestTimeout)
	defer cancel()
	owner, _ = probeStatus(ctx, owner.Listener, owner.addr, m.root)
	if owner.isMetro && owner.IsAlive() {
		return owner, ""
	}
	return owner, "/status did not respond as Metro"
}

func (m *Metro) newTimeoutError(message string, otherPort int) error {
	nextStep := "rnws up --timeout 5m"
	if otherPort != 0 {
		nextStep = "make the start command forward its arguments or use RCT_METRO_PORT, or run rnws up --port " + fmt.Sprint(otherPort)
	}
	return ErrStartTimeout.New("%s", message).WithNext("%s", nextStep)
}

// markReady validates the project root, bind address and watch folders of owner against record, and sets StateReady.
func (m *Metro) markReady(record ownershipRecord, owner portOwner) error {
	switch {
	case owner.root != "" && owner.root != m.root:
		return ErrStartFailed.New("the start command of %s ran the Metro of %s", m.root, owner.root).
			WithNext("make the start command run Metro in the project root")
	case owner.IsExposed && !record.LAN:
		return ErrWrongBind.New("the Metro of %s listened on the network, and was stopped", m.root).
			WithNext("%s; or allow network access: rnws up --lan", preloadHint)
	case !owner.IsExposed && record.LAN:
		return ErrWrongBind.New("the Metro of %s listened on loopback only, and was stopped", m.root).
			WithNext("remove the host from its start script, or run rnws up --lan=false")
	case len(record.WatchFolders) > 0 && !locks.FileExists(preload.GetWatchMarkerPath(m.stateDir)):
		return ErrWatchFoldersUnsupported.New("the Metro of %s did not apply the watch folders, and was stopped", m.root).
			WithNext("%s; or list the folders as watchFolders in metro.config.js", preloadHint)
	}
	return m.setReady(owner)
}
