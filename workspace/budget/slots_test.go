package budget

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"rnws/internal/op"
	"rnws/workspace"
)

type progressRecorder struct {
	op.Reporter
	mu          sync.Mutex
	lastMessage string
}

func (r *progressRecorder) Progress(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastMessage = message
}

func newSlots(t *testing.T, config string) *BuildSlots {
	home := workspace.Home(t.TempDir())
	if err := os.WriteFile(home.Path("config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	return NewBuildSlots(home)
}

func TestBuildsAcquireSlotsInOrderOfArrival(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots := newSlots(t, `{"budgets": {"nativeBuilds": 2}}`)
		var mu sync.Mutex
		var running []string
		cancels := map[string]context.CancelFunc{}
		recorders := map[string]*progressRecorder{}
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			recorders[name] = &progressRecorder{}
			ctx, cancel := context.WithCancel(op.WithReporter(t.Context(), recorders[name]))
			cancels[name] = cancel
			go func() {
				release, err := slots.Acquire(ctx, name)
				if err != nil {
					return
				}
				defer release()
				mu.Lock()
				running = append(running, name)
				mu.Unlock()
				<-ctx.Done()
			}()
			synctest.Wait()
		}
		for _, step := range []struct {
			canceledName    string
			expectedStarts  []string
			expectedMessage string
		}{
			{"c", []string{"a", "b"}, "(budgets.nativeBuilds is 2), behind a, b, d"},
			{"b", []string{"a", "b", "d"}, "behind a, d"},
			{"a", []string{"a", "b", "d", "e"}, "behind a, d"},
		} {
			cancels[step.canceledName]()
			synctest.Wait()
			if !slices.Equal(running, step.expectedStarts) || !strings.HasSuffix(recorders["e"].lastMessage, step.expectedMessage) {
				t.Errorf("after %s ended: expected %v and %q, got %v and %q", step.canceledName, step.expectedStarts, step.expectedMessage, running, recorders["e"].lastMessage)
			}
		}
	})
}

func TestInvalidSlotCountIsAnError(t *testing.T) {
	_, err := newSlots(t, `{"budgets": {"nativeBuilds": -1}}`).Acquire(t.Context(), "a")
	if !errors.Is(err, workspace.ErrConfigInvalid) || !strings.Contains(err.Error(), "budgets.nativeBuilds") {
		t.Errorf("expected CONFIG_INVALID for budgets.nativeBuilds, got %v", err)
	}
}

func TestSlotCountFollowsCoresAndMemory(t *testing.T) {
	for _, machine := range []struct{ coreCount, memoryGiB, expected int }{{2, 4, 1}, {8, 8, 1}, {4, 64, 1}, {10, 16, 2}, {16, 64, 4}} {
		actual := computeSlotCount(machine.coreCount, uint64(machine.memoryGiB)<<30)
		if actual != machine.expected {
			t.Errorf("%+v: got %d slots", machine, actual)
		}
	}
}
