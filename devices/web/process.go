package web

import "rnws/locks"

// GetBrowserPID returns the PID of the browser of the project at root, or 0 if none is running. It reads the record,
// because the browser's lock is held for the duration of each action.
func (d *Driver) GetBrowserPID(root string) int {
	record, err := locks.ReadRecord[browserRecord](getRecordPath(d.home.ProjectDir(root)))
	if err != nil || !record.Claim.Leader.IsAlive() {
		return 0
	}
	return record.Claim.Leader.PID
}
