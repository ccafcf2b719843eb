package jsruntime

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/coder/websocket"

	"rnws/lifecycle/metro"
	"rnws/observe/timeline"
)

// targetTable stores the state of each target of one Metro. Its methods return copies.
type targetTable struct {
	server Server
	log    *timeline.Log

	mu     sync.Mutex // guards states and their fields
	states []*targetState
}

func (t *targetTable) getSnapshot() []targetState {
	t.mu.Lock()
	defer t.mu.Unlock()
	states := make([]targetState, len(t.states))
	for i, state := range t.states {
		states[i] = *state
	}
	return states
}

// listApps returns one state per app. If an app has several targets, it prefers the latest that runs a bundle.
func (t *targetTable) listApps() []targetState {
	states := slices.DeleteFunc(t.getSnapshot(), targetState.isDisconnectedPage)
	getPriority := func(state targetState) int {
		const runningBonus = 1 << 30
		if state.getCurrentRun() != nil {
			return runningBonus + state.target.Page
		}
		return state.target.Page
	}
	slices.SortFunc(states, func(a, b targetState) int {
		return cmp.Or(cmp.Compare(a.target.DeviceID, b.target.DeviceID), cmp.Compare(getPriority(b), getPriority(a)))
	})
	return slices.CompactFunc(states, func(a, b targetState) bool { return a.target.DeviceID == b.target.DeviceID })
}

// getState returns a state with lastErr set if target is not in the table.
func (t *targetTable) getState(target metro.Target) targetState {
	t.mu.Lock()
	defer t.mu.Unlock()
	if state := t.findLocked(target); state != nil {
		return *state
	}
	return targetState{target: target, lastDevice: newRemoteDevice(target), lastErr: errors.New("the target is no longer listed by Metro")}
}

// reconcile updates the table from Metro's target list, and returns the states that need a connection.
func (t *targetTable) reconcile(targets []metro.Target) (unconnectedStates []targetState) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.states = slices.DeleteFunc(t.states, func(state *targetState) bool {
		isUnlisted := state.session == nil && state.page == nil && !slices.Contains(targets, state.target)
		if isUnlisted && state.isEvicted {
			t.setEvictedLocked(state, false)
		}
		return isUnlisted
	})
	for _, target := range targets {
		state := t.findLocked(target)
		if state == nil {
			state = t.addTargetLocked(target)
		}
		if !target.SupportsMultipleDebuggers && isEviction(state.lastErr) && !state.isEvicted {
			t.setEvictedLocked(state, true)
			t.log.Append(timeline.NewGap("another debugger connected to the app on %s, which allows only one. "+
				"rnws stays detached until a command such as eval needs the app", state.lastDevice.Label()).WithDevice(state.lastDevice))
		}
		if state.session == nil && !state.isEvicted {
			unconnectedStates = append(unconnectedStates, *state)
		}
	}
	return unconnectedStates
}

// reconcilePage removes disconnected pages, and adds pageState unless it has no page or its target is already in the table.
func (t *targetTable) reconcilePage(pageState targetState) (isAdded bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.states = slices.DeleteFunc(t.states, (*targetState).isDisconnectedPage)
	if pageState.page == nil || pageState.target.Path == "" || t.findLocked(pageState.target) != nil {
		return false
	}
	t.states = append(t.states, &pageState)
	return true
}

// prepareForcedConnect clears the eviction of a disconnected target. It returns the target's state, and
// false if the target is connected or not in the table.
func (t *targetTable) prepareForcedConnect(target metro.Target) (targetState, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	state := t.findLocked(target)
	if state == nil || state.session != nil {
		return targetState{}, false
	}
	if state.isEvicted {
		t.setEvictedLocked(state, false)
	}
	return *state, true
}

// updateState calls update with target's state while the table is locked. update must not take other locks.
func (t *targetTable) updateState(target metro.Target, update func(*targetState)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if state := t.findLocked(target); state != nil {
		update(state)
	}
}

func (t *targetTable) findLocked(target metro.Target) *targetState {
	for _, state := range t.states {
		if state.target == target {
			return state
		}
	}
	return nil
}

func (t *targetTable) addTargetLocked(target metro.Target) *targetState {
	state := &targetState{target: target, lastDevice: newRemoteDevice(target)}
	t.states = append(t.states, state)
	if target.SupportsMultipleDebuggers {
		return state
	}
	storedFlag, _ := t.getEvictionFlag(target).Load()
	state.isEvicted = storedFlag == 1 || t.server.IsExternal
	if state.isEvicted {
		t.log.Append(timeline.NewGap("the app on %s allows only one debugger, and may have one. "+
			"rnws stays detached until a command such as eval needs the app", state.lastDevice.Label()).WithDevice(state.lastDevice))
	}
	return state
}

// setEvictedLocked also persists isEvicted, so that the next supervisor does not disconnect the other debugger either.
func (t *targetTable) setEvictedLocked(state *targetState, isEvicted bool) {
	state.isEvicted = isEvicted
	state.lastErr = nil
	var flag int64
	if isEvicted {
		flag = 1
	}
	t.getEvictionFlag(state.target).Store(flag)
}

func (t *targetTable) getEvictionFlag(target metro.Target) timeline.Integer {
	return t.log.Integer("yielded:" + t.server.Instance + target.Path)
}

// isEviction reports whether Metro closed a session because another debugger connected. Before React Native
// 0.77 the close frame has no reason, so any close counts as an eviction if the target is still listed.
func isEviction(err error) bool {
	closeErr, ok := errors.AsType[websocket.CloseError](err)
	return ok && (closeErr.Reason == "" || strings.Contains(closeErr.Reason, "NEW_DEBUGGER_OPENED"))
}
