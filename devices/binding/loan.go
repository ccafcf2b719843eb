package binding

import (
	"context"

	"rnws/devices"
	"rnws/workspace"
)

// Lend returns a temporary binding with which another project uses b's device, and the function that ends it. b
// remains the device's binding throughout, in memory and in the store, so no failure can leave the device with the
// other project. The loan's changes go to b's undo log. The caller must hold b's action lock until it calls end.
func (b *Binding) Lend(project workspace.Project) (loan *Binding, end func()) {
	ctx, cancel := context.WithCancelCause(b.ctx)
	loan = &Binding{Info: b.Info, Driver: b.Driver, store: b.store, locks: &deviceLocks{}, ctx: ctx, cancel: cancel, session: b.Session(), lender: b}
	loan.Root = project.Root
	loan.Project = project.FullName()
	b.activeLoan.Store(loan)
	return loan, func() {
		b.activeLoan.Store(nil)
		cancel(devices.ErrEnded.New("%s has returned to %s", b.Device.ID, b.Project))
	}
}

// GetUserRoot returns the root of the project that uses the device: that of the active loan, or else b.Root.
func (b *Binding) GetUserRoot() string {
	loan := b.activeLoan.Load()
	if loan != nil {
		return loan.Root
	}
	return b.Root
}
