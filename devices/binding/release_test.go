package binding

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
)

func TestReleaseWithReadOnlyStoreUndoesOnceAndIsStoredLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		binding := f.mustBind(newSession("first", 1))
		f.applyChange(binding)
		f.setStoreReadOnly(true)
		if err := f.manager.Release(t.Context(), binding, "released"); err != nil {
			t.Fatalf("Release error = %v, expected nil", err)
		}
		f.assertAllChangesUndone()
		f.driver.withLock(func() { f.driver.appliedChanges["a"] = "set by the user" })
		time.Sleep(5 * time.Second)
		f.setStoreReadOnly(false)
		time.Sleep(5 * time.Second)
		f.restartManager()
		restoredBinding := f.manager.FindByDevice("a")
		changes := f.driver.getAppliedChanges()
		if restoredBinding != nil || changes["a"] == "" {
			t.Errorf("after a restart: binding = %v, changes = %v; expected no binding and the user's change", restoredBinding, changes)
		}
	})
}

func TestHandoffWithReadOnlyStoreKeepsBinding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		binding := f.mustBind(newSession("first", 1))
		f.applyChange(binding)
		f.setStoreReadOnly(true)
		if _, err := f.manager.Handoff(binding, newSession("second", 2)); err == nil {
			t.Error("Handoff succeeded with a read-only store, expected an error")
		}
		if f.manager.FindByDevice("a") != binding || binding.Context().Err() != nil {
			t.Fatalf("FindByDevice(a) = %v, expected the first owner's active binding", f.manager.FindByDevice("a"))
		}
		f.setStoreReadOnly(false)
		if _, err := f.manager.Handoff(binding, newSession("second", 2)); err != nil {
			t.Fatalf("Handoff with a writable store: %v", err)
		}
		f.restartManager()
		restoredBinding := f.manager.FindByDevice("a")
		if restoredBinding == nil || restoredBinding.Session().Name != "second" {
			t.Errorf("FindByDevice(a) after a restart = %v, expected the binding of session second", restoredBinding)
		}
	})
}

func TestChangesAreUndoneWhenDeviceReconnectsAfterRestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.applyChange(f.mustBind(newSession("first", 0)))
		f.restartManager()
		binding := f.manager.FindByDevice("a")
		if binding == nil || binding.Session().Name != "first" {
			t.Fatalf("FindByDevice(a) after a restart = %v, expected the binding of session first", binding)
		}
		f.setConnected(deviceA, false)
		time.Sleep(2 * disconnectGracePeriod)
		cause := context.Cause(binding.Context())
		changes := f.driver.getAppliedChanges()
		if !errors.Is(cause, devices.ErrEnded) || len(changes) != 1 {
			t.Fatalf("after the disconnection: cause = %v, changes = %v; expected ErrEnded and 1 change", cause, changes)
		}
		f.restartManager()
		f.setConnected(deviceA, true)
		time.Sleep(time.Second)
		f.assertAllChangesUndone()
	})
}

func TestFailedListingEndsNoBinding(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.mustBind(newSession("first", 1))
		f.restartManager()
		f.driver.withLock(func() { f.driver.isListingFailing = true })
		if f.manager.Inventory.Refresh(t.Context()) == nil {
			t.Error("Refresh succeeded, expected the driver's error")
		}
		time.Sleep(3 * disconnectGracePeriod)
		if !f.manager.isBound("a") || f.manager.Inventory.GetCurrent(deviceA).State != devices.Ready {
			t.Fatal("expected device a to stay bound and Ready after a failed listing")
		}

		f.restartManager() // no listing of this Manager has succeeded
		time.Sleep(3 * disconnectGracePeriod)
		if !f.manager.isBound("a") {
			t.Fatal("the restored binding ended although no listing succeeded")
		}

		f.driver.withLock(func() {
			f.driver.isDisconnected["a"] = true
			f.driver.isListingFailing = false
		})
		time.Sleep(inventory.MaxRetryDelay + 2*disconnectGracePeriod)
		if f.manager.isBound("a") || f.manager.Inventory.GetCurrent(deviceB).State != devices.Ready {
			t.Error("the listing was not retried: expected device a unbound and device b Ready")
		}
	})
}

func TestDeviceMissingFromOneListingStaysBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		binding := f.mustBind(newSession("first", 1))
		f.setConnected(deviceA, false)
		f.driver.withLock(func() { f.driver.isDisconnected["a"] = false })
		time.Sleep(2 * disconnectGracePeriod)
		if err := context.Cause(binding.Context()); err != nil {
			t.Errorf("the binding ended with cause %v, expected an active binding", err)
		}
	})
}

func TestStoredRowsKeepTheirFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.stopManager()
		const record = `{"device":{"id":"a","name":"Pixel","platform":"android","state":"ready"},"root":"/app","project":"app","bootId":"0",` +
			`"since":"2000-01-01T00:00:00Z","session":{"key":"named:ci","name":"ci","atTerminal":true},"app":{"id":"com.example","host":"bare"}}`
		if err := errors.Join(
			f.db.Writer.Exec("INSERT INTO bindings (device, terms) VALUES ('a', ?)", record).Error,
			f.db.Writer.Exec("INSERT INTO changes (device, root, kind, data) VALUES ('a', '/app', 'marker', '{}')").Error,
		); err != nil {
			t.Fatal(err)
		}
		f.driver.withLock(func() { f.driver.appliedChanges["a"] = "stored" })
		f.startManager()
		binding := f.manager.FindByDevice("a")
		if binding == nil || binding.Device != deviceA || !binding.IsOwnedBy(NewNamedSession("ci")) || binding.App().ID != "com.example" {
			t.Fatalf("FindByDevice(a) = %+v, expected the binding of %s", binding, record)
		}
		if err := f.manager.Release(t.Context(), binding, "released"); err != nil {
			t.Fatalf("Release error = %v, expected nil", err)
		}
		f.assertAllChangesUndone()
	})
}
