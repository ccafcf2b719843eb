package project

import (
	"rnws/observe/timeline"
	"rnws/workspace/store"
)

// handleMachineStoreCorruption records a gap in every project, including those opened later, and saves the bindings
// again. It does so in a goroutine, because the caller may hold any lock.
func (r *Registry) handleMachineStoreCorruption(corruption store.Corruption) error {
	gap := timeline.NewGap("the machine's store was damaged (%v), so ports, bindings and changes to devices may have been forgotten; it is kept as %s",
		corruption.Cause, corruption.Path)
	r.machineGap.Store(&gap)
	r.recoveryTasks.Go(func() {
		for _, p := range r.ListProjects() {
			p.recordMachineGap()
		}
		r.Bindings.SaveAll()
	})
	return nil
}

func (p *Project) recordMachineGap() {
	gap := p.registry.machineGap.Load()
	previousGap := p.machineGap.Swap(gap)
	if previousGap != gap {
		p.Timeline.Append(*gap)
	}
}
