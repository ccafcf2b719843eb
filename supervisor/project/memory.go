package project

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rnws/lifecycle"
	"rnws/workspace/budget"
)

// MemoryUsage is the resident memory of a project's processes, in MiB.
type MemoryUsage struct {
	Total    int `json:"totalMb"`
	Metro    int `json:"metroMb"`
	Services int `json:"servicesMb"`
	Browser  int `json:"browserMb"`
	Devices  int `json:"devicesMb"` // only the devices that rnws created
}

// String returns the total, and its parts if there are several.
func (u MemoryUsage) String() string {
	var parts []string
	names := []string{"Metro", "services", "browser", "devices"}
	for i, megabytes := range []int{u.Metro, u.Services, u.Browser, u.Devices} {
		if megabytes > 0 {
			parts = append(parts, fmt.Sprintf("%s %d MB", names[i], megabytes))
		}
	}
	if u.Total == u.Metro {
		return fmt.Sprintf("%d MB", u.Total)
	}
	return fmt.Sprintf("%d MB (%s)", u.Total, strings.Join(parts, ", "))
}

// processRoots are the roots of a project's process trees.
type processRoots struct{ metro, services, browser, devices []budget.ProcessRoot }

func (p *Project) listProcessRoots() (roots processRoots) {
	status := p.Metro.Status()
	roots.metro = appendProcessRoot(nil, status.PID, status.Owner == lifecycle.OwnerRnws)
	for _, service := range p.Services.ListStatuses(p.Info()) {
		roots.services = appendProcessRoot(roots.services, service.PID, true)
	}
	// The browser's helpers have the names of shared programs, so it is measured as a plain subtree.
	roots.browser = appendProcessRoot(nil, p.registry.browserDriver.GetBrowserPID(p.Info().Root), false)
	for _, process := range p.registry.Bindings.Pool.ListRootProcesses(p.Info().Root) {
		roots.devices = appendProcessRoot(roots.devices, process.PID, false)
	}
	return roots
}

func appendProcessRoot(roots []budget.ProcessRoot, pid int, isOwned bool) []budget.ProcessRoot {
	if pid == 0 {
		return roots
	}
	return append(roots, budget.ProcessRoot{PID: pid, IsOwned: isOwned})
}

// MeasureMemory returns the memory of the open projects, keyed by root. It omits a project that has no process.
func (r *Registry) MeasureMemory(ctx context.Context) map[string]*MemoryUsage {
	rootsByProject := map[string]processRoots{}
	var allRoots []budget.ProcessRoot
	for _, p := range r.ListProjects() {
		roots := p.listProcessRoots()
		rootsByProject[p.Info().Root] = roots
		allRoots = slices.Concat(allRoots, roots.metro, roots.services, roots.browser, roots.devices)
	}
	bytesByRoot := r.memorySampler.MeasureTrees(ctx, allRoots)
	sumMegabytes := func(roots []budget.ProcessRoot) int {
		var totalBytes int64
		for _, root := range roots {
			totalBytes += bytesByRoot[root]
		}
		return int(totalBytes >> 20)
	}
	usageByProject := map[string]*MemoryUsage{}
	for projectRoot, roots := range rootsByProject {
		usage := MemoryUsage{
			Metro: sumMegabytes(roots.metro), Services: sumMegabytes(roots.services),
			Browser: sumMegabytes(roots.browser), Devices: sumMegabytes(roots.devices),
		}
		usage.Total = usage.Metro + usage.Services + usage.Browser + usage.Devices
		if usage.Total > 0 {
			usageByProject[projectRoot] = &usage
		}
	}
	return usageByProject
}
