package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
	"rnws/locks"
)

const (
	portPollInterval     = 10 * time.Millisecond  // a refused loopback connection is cheap
	treePollInterval     = 100 * time.Millisecond // interval between scans of the process table
	statusRequestTimeout = 2 * time.Second

	// A CLI binds the port briefly to test it before Metro listens, so a single observation of a listener outside the
	// process tree is not conclusive.
	maxExternalListenerCount = 3
)

// readinessCheck configures pollUntilReady.
type readinessCheck struct {
	// probe returns owner, and the reason why it is not ready or "". Only with isPortOptional may owner.addr be empty.
	probe func(ctx context.Context, owner portOwner) (portOwner, string)
	// newTimeoutError adds a code and a next step to message. otherPort is a port on which the tree listens instead of
	// the expected one, or 0.
	newTimeoutError func(message string, otherPort int) error

	isPortOptional bool // probe also runs while nothing listens on the port
	allowsDetach   bool // the listener may be outside the process tree, which may exit with status 0
}

// pollUntilReady waits until a member of the process tree listens on record.Port and passes check.
func (m *managedProcess) pollUntilReady(ctx context.Context, record ownershipRecord, check readinessCheck) (portOwner, error) {
	externalListenerCount := 0
	timeoutReason := "nothing listened on it"
	for {
		pollInterval := portPollInterval
		owner := portOwner{addr: ports.FindListeningAddr(record.Port)}
		isMember := false
		if owner.addr != "" {
			owner.Listener, isMember = ports.FindListener(listTreeListeners(ctx, m.child.Tree, record.Port), record.Port)
		}
		// A start command that exits with 0 may have left the server starting in the background.
		if !isMember && !record.Claim.Leader.IsAlive() {
			pollInterval = treePollInterval
			if m.child.HasFailed() || !check.allowsDetach && m.child.HasTerminated() {
				return portOwner{}, m.startErrorCode.New("%s exited before it was ready%s", m.title, m.child.DescribeExit()).
					WithNext("fix the cause, then run rnws up; rnws logs --source %s shows the complete output", m.logSource)
			}
		}
		switch {
		case owner.addr != "" && !isMember && !check.allowsDetach:
			pollInterval = treePollInterval
			externalListenerCount++
			if externalListenerCount == maxExternalListenerCount {
				return portOwner{}, ports.ErrPortInUse.New("another process bound port %d while %s was starting", record.Port, m.label)
			}
		case owner.addr != "" || check.isPortOptional:
			pollInterval = treePollInterval
			externalListenerCount = 0
			if owner, timeoutReason = check.probe(ctx, owner); timeoutReason == "" {
				return owner, nil
			}
		}
		if time.Now().After(record.Deadline) {
			return portOwner{}, check.newTimeoutError(m.describeTimeout(ctx, record.Port, timeoutReason))
		}
		if syncutil.Sleep(ctx, pollInterval) != nil {
			return portOwner{}, ctx.Err()
		}
	}
}

// describeTimeout returns the arguments of readinessCheck.newTimeoutError.
func (m *managedProcess) describeTimeout(ctx context.Context, port int, reason string) (message string, otherPort int) {
	listeners := listTreeListeners(ctx, m.child.Tree, port)
	if _, ok := ports.FindListener(listeners, port); !ok && len(listeners) > 0 {
		otherPort = listeners[0].Port
		reason = fmt.Sprintf("the start command listened on port %d instead", otherPort)
	}
	return fmt.Sprintf("%s was not ready in time on port %d: %s", m.title, port, reason), otherPort
}

// listTreeListeners returns the listeners of tree. It scans the newest process first and stops at the one that listens
// on port.
func listTreeListeners(ctx context.Context, tree *locks.Tree, port int) []ports.Listener {
	members, _ := tree.ListMembers()
	var listeners []ports.Listener
	for _, member := range slices.Backward(members) {
		listeners = append(listeners, ports.ListListeners(ctx, member.PID)...)
		if _, ok := ports.FindListener(listeners, port); ok {
			break
		}
	}
	return listeners
}

// setReady records owner as the server, and sets StateReady.
func (m *managedProcess) setReady(owner portOwner) error {
	if err := m.updateRecord(func(record *ownershipRecord) {
		record.ReadyTime = time.Now()
		record.Addr = owner.addr
		record.Server = owner.Identity
	}); err != nil {
		return err
	}
	status := m.Status()
	m.logEvent("info", "%s is ready on port %d (pid %d)", m.label, status.Port, status.PID)
	m.setState(StateReady, "")
	return nil
}

// appendOutput adds a process's output to an error that the output may explain.
func appendOutput(err *apierror.Error, output string) error {
	if output != "" && slices.Contains([]apierror.Code{ErrStartFailed, ErrStartTimeout, ErrInstallFailed, ErrServiceStartFailed, ErrServiceStartTimeout}, err.Code) {
		err.Message += ". Its output:\n" + output
	}
	return err
}
