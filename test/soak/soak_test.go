//go:build tools && linux

package soak

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"
)

var (
	faultCount = flag.Int("faults", 12, "number of faults to inject")
	seed       = flag.Uint64("seed", 1, "random seed for the faults and the clients' commands")
	timeout    = flag.Duration("wait-timeout", time.Minute, "maximum duration of a call or a recovery")
)

const (
	faultsPerRound = 25
	// callsPerFault is the mean number of calls that complete between two faults.
	callsPerFault = 8
)

func TestSoak(t *testing.T) {
	f := newFixture(t)
	defer func() { t.Logf("seed %d\nfaults: %s\ncalls: %s", *seed, &f.faults, &f.outcomes) }()

	f.runRounds(*faultCount/2, f.getAllFaults(), f.reusePIDs)

	// The remaining faults leave the supervisor running, so that its leaks accumulate.
	detector := f.startLeakDetector()
	f.runRounds(*faultCount-f.faults.getTotal(), f.getExternalFaults(), detector.logUsage)
	detector.assertNoLeaks()

	f.MustRun(f.dir, "shutdown", "--force")
	f.assertNoOrphans(nil)
	f.assertDecoysAlive()
	if f.markerCount == 0 || f.reusedPIDCount == 0 {
		t.Errorf("expected at least 1 marker on the phones and 1 reused PID, got %d and %d", f.markerCount, f.reusedPIDCount)
	}
	for _, actionName := range []string{"metro_start", "bind", "evaluate", "logs", "release"} {
		if f.outcomes.getCount(actionName+" ok") == 0 {
			t.Errorf("expected at least 1 successful %s call, got 0", actionName)
		}
	}
}

// runRounds injects count faults. After each round it stops the clients, calls afterRound, and checks the invariants.
func (f *fixture) runRounds(count int, kinds []faultKind, afterRound func()) {
	for ; count > 0; count -= faultsPerRound {
		f.withActiveClients(func() {
			for range min(count, faultsPerRound) {
				fault := f.pickNextFault(kinds)
				f.waitForCalls(f.random.IntN(2 * callsPerFault))
				fault.inject()
				f.faults.increment(fault.name)
			}
		})
		afterRound()
		f.checkInvariants()
		f.T.Logf("checked the invariants after %d faults and %d calls", f.faults.getTotal(), f.outcomes.getTotal())
		if f.T.Failed() {
			f.T.FailNow()
		}
	}
}

func (f *fixture) withActiveClients(action func()) {
	roundCtx, cancel := context.WithCancel(context.Background())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer cancel()
	for _, c := range f.clients {
		clients.Go(func() {
			for roundCtx.Err() == nil {
				c.runSession(roundCtx)
			}
		})
	}
	initialCount := f.outcomes.getCount("evaluate ok")
	f.waitUntil("another evaluate call has succeeded", func() (any, bool) { return &f.outcomes, f.outcomes.getCount("evaluate ok") > initialCount })
	action()
}

func (f *fixture) waitForCalls(count int) {
	expectedTotal := f.outcomes.getTotal() + count
	f.waitUntil(fmt.Sprint(expectedTotal, " calls have completed"), func() (any, bool) { return &f.outcomes, f.outcomes.getTotal() >= expectedTotal })
}

func shuffle[T any](random *rand.Rand, items []T) (result []T) {
	for _, i := range random.Perm(len(items)) {
		result = append(result, items[i])
	}
	return result
}

func pickRandom[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }
