package binding

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/workspace"
)

func TestRandomOperationsPreserveExclusivityAndLiveness(t *testing.T) {
	for seed := range uint64(25) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runRandomOperations(newFixture(t), rand.New(rand.NewPCG(seed, 0))) })
		})
	}
}

func runRandomOperations(f *fixture, random *rand.Rand) {
	var (
		callers         sync.WaitGroup
		grantedBindings []*Binding // guarded by the driver's lock
	)
	useBinding := func(binding *Binding, err error) {
		if err == nil {
			f.driver.withLock(func() { grantedBindings = append(grantedBindings, binding) })
			f.applyChange(binding)
		}
	}
	for i := range 60 {
		device := []devices.Device{deviceA, deviceB}[random.IntN(2)]
		session := newSession(fmt.Sprint("s", random.IntN(4)), i+1)
		currentBinding := f.manager.FindByDevice(device.ID)
		operation := random.IntN(9)
		switch {
		case operation < 2:
			callers.Go(func() { useBinding(f.bindDevice(context.Background(), device, session, false)) })
		case operation < 4:
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(context.Background(), 24*time.Hour)
				defer cancel()
				binding, err := f.bindDevice(ctx, device, session, true)
				useBinding(binding, err)
				if err != nil {
					f.t.Errorf("waiting Bind(%s) for session %s: %v", device.ID, session.Name, err)
				}
			})
		case operation == 4:
			f.updateDevices(func() { f.driver.isDisconnected[device.ID] = !f.driver.isDisconnected[device.ID] })
		case operation == 5:
			f.updateDevices(func() { f.driver.bootCounts[device.ID]++ })
		case currentBinding == nil:
		case operation == 6:
			callers.Go(func() { _ = f.manager.Release(context.Background(), currentBinding, "released") })
		case operation == 7:
			callers.Go(func() { useBinding(f.manager.Handoff(currentBinding, session)) })
		default:
			f.exitedClients.Store(currentBinding.Session().Client.PID, true)
		}
		time.Sleep([]time.Duration{0, 5 * time.Millisecond, time.Second, 70 * time.Second}[random.IntN(4)])
		synctest.Wait()
		f.driver.withLock(func() {
			for _, binding := range grantedBindings {
				if binding.Context().Err() == nil && f.manager.FindByDevice(binding.Device.ID) != binding {
					f.t.Fatalf("after operation %d, device %s has two active bindings", i, binding.Device.ID)
				}
			}
		})
	}
	f.updateDevices(func() { clear(f.driver.isDisconnected) })
	callers.Wait()
	for _, binding := range f.manager.ListAll() {
		_ = f.manager.Release(context.Background(), binding, "released")
	}
	time.Sleep(time.Second)
	f.assertAllChangesUndone()
}

func TestWaitTimeDependsOnOwnerActivity(t *testing.T) {
	const indefinite = 0
	for name, testCase := range map[string]struct {
		owner            Session
		afterFiveMinutes func(*fixture, *Binding)
		expectedWaitTime time.Duration
	}{
		"idle":           {newSession("first", 0), func(*fixture, *Binding) {}, 10 * time.Minute},
		"marked active":  {newSession("first", 0), func(_ *fixture, b *Binding) { b.MarkActive() }, 15 * time.Minute},
		"in a long call": {newSession("first", 0), func(_ *fixture, b *Binding) { b.BeginActivity(b.Session()) }, indefinite},
		"at a terminal":  {Session{Key: "first", AtTerminal: true}, func(*fixture, *Binding) {}, indefinite},
		"client exited":  {newSession("first", 1), func(f *fixture, _ *Binding) { f.exitedClients.Store(1, true) }, 6 * time.Minute},
		"client restarted": {newSession("first", 1), func(f *fixture, b *Binding) {
			f.exitedClients.Store(1, true)
			time.Sleep(5 * time.Second)
			endActivity := b.BeginActivity(newSession("first", 2))
			endActivity()
		}, 15 * time.Minute},
		"device rebooted": {newSession("first", 0), func(f *fixture, _ *Binding) {
			f.updateDevices(func() { f.driver.bootCounts["a"]++ })
		}, 5 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				startTime := time.Now()
				binding := f.mustBind(testCase.owner)
				time.AfterFunc(5*time.Minute, func() { testCase.afterFiveMinutes(f, binding) })
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				_, err := f.bindDevice(ctx, deviceA, newSession("second", 0), true)
				elapsed := time.Since(startTime).Round(time.Minute)
				if testCase.expectedWaitTime == indefinite && !errors.Is(err, devices.ErrHeld) {
					t.Errorf("Bind error after %s = %v, expected ErrHeld", elapsed, err)
				}
				if testCase.expectedWaitTime != indefinite && elapsed != testCase.expectedWaitTime {
					t.Errorf("Bind returned after %s (error %v), expected %s", elapsed, err, testCase.expectedWaitTime)
				}
			})
		})
	}
}

func TestRebindFromTerminalDisablesIdleTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.mustBind(newSession("shared", 1))
		f.mustBind(Session{Key: "shared", Name: "shared", AtTerminal: true})
		time.Sleep(2 * DefaultIdleTimeout)
		if _, err := f.bindDevice(t.Context(), deviceA, newSession("other", 2), false); !errors.Is(err, devices.ErrHeld) {
			t.Errorf("Bind error for another session = %v, expected ErrHeld", err)
		}
	})
}

func TestResolveDeviceSkipsRemoteDeviceOfAnotherProject(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		iPhone := devices.Device{ID: "c0ffee", Name: "iPhone", Platform: devices.Remote, State: devices.Ready}
		f.remoteDevices = map[string][]devices.Device{"": {iPhone}, testProject.Root: {iPhone}}
		f.setConnected(deviceA, false)
		f.setConnected(deviceB, false)
		if got, err := f.manager.resolveDevice(t.Context(), Request{Project: testProject}, "", nil); got != iPhone {
			t.Errorf("resolveDevice(/app) = %v, %v, expected %v", got, err, iPhone)
		}
		if got, err := f.manager.resolveDevice(t.Context(), Request{Project: workspace.Project{Root: "/other"}}, "", nil); !errors.Is(err, devices.ErrNotFound) {
			t.Errorf("resolveDevice(/other) = %v, %v, expected ErrNotFound", got, err)
		}
	})
}
