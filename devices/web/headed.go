package web

// IsHeaded reports whether the browser id was started with a window.
func (d *Driver) IsHeaded(id string) bool {
	b := d.getBrowser(id)
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.record.Headed
}
