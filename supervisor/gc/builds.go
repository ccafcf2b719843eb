package gc

import "rnws/devices/build/buildcache"

// collectBuilds enforces the size limit of the native build cache, and adds what it removes to report.
func (in collectInput) collectBuilds(cache *buildcache.Cache, report *CollectResult) {
	removals, err := cache.Trim(in.DryRun)
	for _, removal := range removals {
		report.FreedItems = append(report.FreedItems, Item{Kind: Build, Name: removal.Description, Path: removal.Path, Bytes: removal.Bytes})
		report.Bytes += removal.Bytes
	}
	if err != nil {
		report.SkippedItems = append(report.SkippedItems, Item{Kind: Build, Name: "the native build cache", Path: cache.Dir(), Reason: err.Error()})
	}
}
