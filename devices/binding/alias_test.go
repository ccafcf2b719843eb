package binding

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
)

func TestReconnectionDoesNotAffectOwnerOfAlias(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.makeAliases()
		f.applyChange(f.mustBind(newSession("first", 1)))
		f.setConnected(deviceA, false)
		if _, err := f.bindDevice(t.Context(), deviceB, newSession("second", 2), false); !errors.Is(err, devices.ErrHeld) {
			t.Fatalf("Bind(b) error while a is disconnected = %v, expected ErrHeld", err)
		}
		if _, err := f.bindDevice(t.Context(), deviceB, newSession("first", 1), false); err != nil || f.manager.isBound("a") {
			t.Fatalf("Bind(b) by the owner of a: error = %v, isBound(a) = %t; expected nil and false", err, f.manager.isBound("a"))
		}

		f.setConnected(deviceA, true)
		time.Sleep(disconnectGracePeriod)
		if f.driver.getAppliedChanges()["a"] == "" {
			t.Error("the change to device a was undone while its alias b is bound")
		}
	})
}

func TestAliasesHaveOneOwner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.makeAliases()
		usbBinding := f.mustBind(newSession("first", 1))
		_, err := f.bindDevice(t.Context(), deviceB, newSession("second", 2), false)
		if !errors.Is(err, devices.ErrHeld) || !strings.Contains(err.Error(), "session first") {
			t.Fatalf("Bind(b) error = %v, expected an ErrHeld that names session first", err)
		}

		waiterResult := make(chan error, 1)
		go func() {
			_, err := f.bindDevice(t.Context(), deviceB, newSession("second", 2), true)
			waiterResult <- err
		}()
		synctest.Wait()
		if len(waiterResult) > 0 {
			t.Fatalf("waiting Bind(b) returned %v while a is bound, expected it to block", <-waiterResult)
		}
		if err := errors.Join(f.manager.Release(t.Context(), usbBinding, "released"), <-waiterResult); err != nil {
			t.Fatalf("Release(a), then waiting Bind(b): %v", err)
		}

		ctx, cancel := context.WithTimeout(t.Context(), DefaultIdleTimeout+time.Minute)
		defer cancel()
		startTime := time.Now()
		if _, err := f.bindDevice(ctx, deviceA, newSession("third", 3), true); err != nil || time.Since(startTime) < DefaultIdleTimeout/10 {
			t.Fatalf("waiting Bind(a) returned %v after %s, expected nil after at least %s", err, time.Since(startTime), DefaultIdleTimeout/10)
		}
		_, err = f.manager.Bind(ctx, Request{Device: deviceB, Session: newSession("fourth", 4), Project: testProject, Force: true})
		bindingCount := len(f.manager.ListByProject(testProject.Root))
		if err != nil || bindingCount != 1 {
			t.Fatalf("forced Bind(b): error = %v, binding count = %d; expected nil and 1", err, bindingCount)
		}
	})
}

func TestRestoredBindingBlocksAliasWhileDisconnected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.makeAliases()
		f.mustBind(newSession("first", 1))
		f.restartManager()
		f.setConnected(deviceA, false)
		if _, err := f.bindDevice(t.Context(), deviceB, newSession("second", 2), false); !errors.Is(err, devices.ErrHeld) {
			t.Errorf("Bind(b) error while a is disconnected = %v, expected ErrHeld", err)
		}
	})
}

func TestChangesAreUndoneAfterAliasIsReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.makeAliases()
		f.applyChange(f.mustBind(newSession("first", 1)))
		f.setConnected(deviceA, false)
		wifiBinding, err := f.bindDevice(t.Context(), deviceB, newSession("first", 1), false)
		if err != nil {
			t.Fatalf("Bind(b) error = %v, expected nil", err)
		}
		f.setConnected(deviceA, true)
		if err := f.manager.Release(t.Context(), wifiBinding, "released"); err != nil {
			t.Fatalf("Release(b) error = %v, expected nil", err)
		}
		time.Sleep(time.Second)
		f.assertAllChangesUndone()
	})
}

func TestLocatorPrefersBoundAlias(t *testing.T) {
	for name, testCase := range map[string]struct {
		hardwareIDs map[string]string
		expectedID  string
	}{
		"no hardware IDs":        {nil, "a"},
		"equal hardware IDs":     {map[string]string{"a": "phone-1", "b": "phone-1"}, "a"},
		"different hardware IDs": {map[string]string{"a": "phone-1", "b": "phone-2"}, "b"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.mustBind(newSession("first", 1))
				f.updateDevices(func() { f.driver.hardwareIDs = testCase.hardwareIDs })
				candidates := []devices.Device{deviceA, deviceB}
				got, _ := f.manager.NewLocator().LocateRuntime(t.Context(), candidates, inventory.NonceTimeout, func(string) error { return nil })
				if got.ID != testCase.expectedID {
					t.Errorf("LocateRuntime returned device %q, expected %q", got.ID, testCase.expectedID)
				}
			})
		})
	}
}
