package web

import (
	"context"
	"os"

	"rnws/devices"
)

var _ devices.ResetDriver = (*Driver)(nil)

// ClearState stops the browser and deletes its profile, which only this project uses.
func (d *Driver) ClearState(_ context.Context, id string, _ devices.App) error {
	return d.getBrowser(id).deleteProfile()
}

func (b *browser) deleteProfile() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.stopProcessLocked(); err != nil || b.dir == "" {
		return err
	}
	return os.RemoveAll(b.getProfileDir())
}
