package locks

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"
)

const (
	defaultGracePeriod = 3 * time.Second
	killTimeout        = 10 * time.Second // the kernel needs time to tear down a killed process
	stopPollInterval   = 10 * time.Millisecond
)

type stopSignal struct {
	name   string
	signal os.Signal
}

// StopOptions configure Tree.Stop.
type StopOptions struct {
	Kill        bool          // send only SIGKILL
	GracePeriod time.Duration // wait after each catchable signal; 0 selects defaultGracePeriod
	OnSignal    func(string)  // called once per signal with a description; may be nil
}

// Stop sends escalating signals to all members and returns when none is left. It takes no context, because canceling
// would leave the tree partly stopped.
func (t *Tree) Stop(options StopOptions) error {
	killIndex := len(stopSignals) - 1
	if !options.Kill {
		for _, signal := range stopSignals[:killIndex] {
			if t.signalMembers(signal, cmp.Or(options.GracePeriod, defaultGracePeriod), options.OnSignal) == nil {
				return nil
			}
		}
	}
	return t.signalMembers(stopSignals[killIndex], killTimeout, options.OnSignal)
}

// signalMembers sends signal once to each member, including those spawned in the meantime, until the tree is empty or
// gracePeriod expires.
func (t *Tree) signalMembers(signal stopSignal, gracePeriod time.Duration, onSignal func(string)) error {
	deadline := time.Now().Add(gracePeriod)
	signaledMembers := map[Identity]bool{}
	var signalErrors error
	for emptyScanCount := 0; ; time.Sleep(stopPollInterval) {
		members, err := t.ListMembers()
		if err != nil {
			return err
		}
		if len(members) == 0 {
			// A single scan can miss a child whose parent forks and exits during the scan.
			emptyScanCount++
			if emptyScanCount == 2 {
				return nil
			}
			continue
		}
		emptyScanCount = 0
		if len(signaledMembers) > 0 && time.Now().After(deadline) {
			return errors.Join(fmt.Errorf("%s still running after %s", describeMembers(members), signal.name), signalErrors)
		}
		isFirstRound := len(signaledMembers) == 0
		for _, member := range members {
			if !signaledMembers[member.Identity] {
				signaledMembers[member.Identity] = true
				signalErrors = errors.Join(signalErrors, member.sendSignal(signal.signal))
				resumeSuspended(member.Identity)
			}
		}
		if isFirstRound && onSignal != nil {
			onSignal(fmt.Sprintf("sent %s to %s", signal.name, describeMembers(members)))
		}
	}
}

func describeMembers(members []Process) string {
	const maxListedMembers = 8
	var names []string
	for _, member := range members[:min(len(members), maxListedMembers)] {
		names = append(names, fmt.Sprintf("pid %d (%s)", member.PID, member.Name))
	}
	if len(members) > maxListedMembers {
		names = append(names, fmt.Sprintf("%d more", len(members)-maxListedMembers))
	}
	return strings.Join(names, ", ")
}
