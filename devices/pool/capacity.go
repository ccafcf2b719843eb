package pool

import (
	"cmp"
	"slices"
	"strings"

	"rnws/devices"
)

// Enqueue prioritizes the project at root over later requests for capacity, until dequeue is called.
func (p *Pool) Enqueue(root string, platform devices.Platform) (dequeue func()) {
	e := p.getOrCreateEntry(root, platform)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.queue = append(p.queue, e)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		index := slices.Index(p.queue, e)
		p.queue = slices.Delete(p.queue, index, index+1)
	}
}

// HasCapacity reports whether the limit would now allow Use for the project at root.
func (p *Pool) HasCapacity(root string, platform devices.Platform) bool {
	config, err := p.home.LoadMachineConfig()
	e := p.getOrCreateEntry(root, platform)
	p.mu.Lock()
	defer p.mu.Unlock()
	return err == nil && p.checkCapacityLocked(e, config.Devices.MaxRunning) == nil
}

// HasActiveDevice reports whether any created device of platform is starting or running.
func (p *Pool) HasActiveDevice(platform devices.Platform) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.listActiveLocked(platform)) > 0
}

// IsActive reports whether the device of the project at root is starting or running.
func (p *Pool) IsActive(root string, platform devices.Platform) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.listActiveLocked(platform), func(e *entry) bool { return e.root == root })
}

// listActiveLocked returns the entries that count towards the limit of platform. It requires p.mu.
func (p *Pool) listActiveLocked(platform devices.Platform) (activeEntries []*entry) {
	for _, e := range p.entries {
		if e.platform == platform && (e.userCount > 0 || e.isStopping || e.record.hasInstance() && p.isRunning(e.record)) {
			activeEntries = append(activeEntries, e)
		}
	}
	return activeEntries
}

// reserveCapacity makes e count towards maxRunning until release is called.
func (p *Pool) reserveCapacity(e *entry, maxRunning int) (release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkCapacityLocked(e, maxRunning); err != nil {
		return nil, err
	}
	e.userCount++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		e.userCount--
	}, nil
}

// checkCapacityLocked returns ErrHeld if the active devices and the earlier waiters leave no capacity for e. It requires p.mu.
func (p *Pool) checkCapacityLocked(e *entry, maxRunning int) error {
	competitors := p.listActiveLocked(e.platform)
	if slices.Contains(competitors, e) {
		return nil
	}
	if maxRunning == 0 {
		return devices.ErrCannotCreate.New(`"devices.maxRunning" is 0, which disables the creation of devices`).WithNext("raise it in %s", p.home.Path("config.json"))
	}
	for _, waiter := range p.queue {
		if waiter == e {
			break
		}
		if waiter.platform == e.platform && !slices.Contains(competitors, waiter) {
			competitors = append(competitors, waiter)
		}
	}
	if len(competitors) < maxRunning {
		return nil
	}
	var owners []string
	for _, competitor := range competitors {
		owners = append(owners, cmp.Or(competitor.record.Worktree.Name, competitor.root))
	}
	slices.Sort(owners)
	return devices.ErrHeld.New(`rnws runs at most %d %s devices of its own ("devices.maxRunning"), and they are in use or awaited by: %s`, maxRunning, e.platform, strings.Join(owners, ", ")).
		WithNext("rnws bind %s --wait; or rnws down in one of those projects; or raise the limit in %s", devices.FormatInstanceName(e.platform), p.home.Path("config.json")).
		WithDetail("limit", maxRunning)
}
