// Package binding gives one session at a time exclusive use of a device. It stores the bindings and
// an undo log of their changes to each device, and rolls the changes back when a binding ends.
package binding

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/workspace"
)

const bootIDTimeout = 10 * time.Second

// Info is the immutable part of a binding. Its JSON form is stored.
type Info struct {
	Device  devices.Device `json:"device"`
	Root    string         `json:"root"`
	Project string         `json:"project"` // the project's full name
	BootID  string         `json:"bootId"`
	Since   time.Time      `json:"since"` // preserved by a handoff
}

// Binding assigns one device to one session for one project.
type Binding struct {
	Info
	Driver devices.Driver // nil for a Remote device

	store  *bindingStore
	locks  *deviceLocks
	ctx    context.Context
	cancel context.CancelCauseFunc

	appChanged syncutil.Signal

	lender     *Binding // set if this binding is a loan, which is never stored
	activeLoan atomic.Pointer[Binding]

	mu              sync.Mutex // guards the fields below
	session         Session
	app             devices.App
	lastActiveTime  time.Time // monotonic, so time in system sleep does not count as idle time
	activeCallCount int
	clientExitTime  time.Time // when the exit of the owner's MCP client was detected
	disconnectTime  time.Time // when the device's disconnection was detected
}

// deviceLocks are shared by the successive bindings of one device.
type deviceLocks struct {
	actionMu syncutil.Mutex // locked while an action runs on the device
	logMu    syncutil.Mutex // locked by the reader of the device's native log
}

// Context is canceled when the binding ends. Its cause is the reason.
func (b *Binding) Context() context.Context { return b.ctx }

// DeriveContext returns a child of ctx that is also canceled when the binding ends, with the same cause.
func (b *Binding) DeriveContext(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(b.ctx, func() { cancel(context.Cause(b.ctx)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// LockActions acquires the device's action lock. It fails if ctx is canceled or the binding has ended.
func (b *Binding) LockActions(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := b.DeriveContext(ctx)
	defer cancel()
	if err := b.locks.actionMu.Lock(ctx); err != nil {
		return nil, context.Cause(ctx)
	}
	if err := context.Cause(b.ctx); err != nil {
		b.locks.actionMu.Unlock()
		return nil, err
	}
	return b.locks.actionMu.Unlock, nil
}

// LockLog blocks until the device's previous binding has stopped reading the native log, so that
// after a handoff this binding resumes from that reader's final position.
func (b *Binding) LockLog() (unlock func()) {
	_ = b.locks.logMu.Lock(context.Background()) // fails only on cancellation
	return b.locks.logMu.Unlock
}

// JournalChange adds change to the undo log. Call it before making the change, under LockActions.
func (b *Binding) JournalChange(change devices.Change) error {
	return b.store.insertChange(cmp.Or(b.lender, b).Info, change)
}

// App returns the result of the last FindApp. Its ID is empty before the first one.
func (b *Binding) App() devices.App {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.app
}

// AppChanged returns a channel that is closed when App next changes.
func (b *Binding) AppChanged() <-chan struct{} { return b.appChanged.Next() }

// FindApp queries the device for the installed app that runs project, and stores the result.
func (b *Binding) FindApp(ctx context.Context, project workspace.Project, environ []string) (devices.App, error) {
	app, err := b.Driver.FindApp(ctx, b.Device.ID, project, environ)
	if err != nil {
		return devices.App{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.app == app {
		return app, nil
	}
	b.app = app
	b.appChanged.Broadcast()
	return app, b.saveLocked()
}

// GetOrFindApp returns App if it is set, and calls FindApp otherwise.
func (b *Binding) GetOrFindApp(ctx context.Context, project workspace.Project, environ []string) (devices.App, error) {
	app := b.App()
	if app.ID != "" {
		return app, nil
	}
	return b.FindApp(ctx, project, environ)
}

// CheckBoot returns ErrEnded if the device has rebooted since it was bound, or the driver's error.
func (b *Binding) CheckBoot(ctx context.Context) error {
	if b.Driver == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, bootIDTimeout)
	defer cancel()
	bootID, err := b.Driver.GetBootID(ctx, b.Device.ID)
	if err == nil && bootID != b.BootID {
		return devices.ErrEnded.New("%s has rebooted", b.Device.ID).WithNext("rnws bind %s", apierror.QuoteShellArg(b.Device.ID))
	}
	return err
}

func (b *Binding) save() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.saveLocked()
}

// saveLocked stores the binding, unless it has ended or is a loan. It requires b.mu.
func (b *Binding) saveLocked() error {
	if err := context.Cause(b.ctx); err != nil || b.lender != nil {
		return err
	}
	return b.store.saveBinding(bindingRecord{Info: b.Info, Session: b.session, App: b.app})
}

// terminate cancels the binding's context under b.mu, so that no save can follow it.
func (b *Binding) terminate(cause error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cancel(cause)
}
