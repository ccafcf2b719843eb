package gc

import (
	"cmp"
	"context"
	"time"

	"rnws/observe/timeline"
	"rnws/workspace/budget"
)

// collectDiffEntries removes the base checkouts and cached results that no diff has used for the default retention
// period, and adds them to report.
func (in collectInput) collectDiffEntries(ctx context.Context, entries []budget.Entry, report *CollectResult) {
	maxAge := cmp.Or(time.Duration(in.OlderThan), timeline.DefaultMaxAge)
	for _, entry := range entries {
		if time.Since(entry.LastUseTime) <= maxAge {
			continue
		}
		item := Item{Kind: Base, Name: entry.Description, Path: entry.Path, Bytes: budget.MeasurePath(entry.Path).FileBytes}
		if !in.DryRun {
			if err := entry.Evict(ctx); err != nil {
				item.Reason = err.Error()
				report.SkippedItems = append(report.SkippedItems, item)
				continue
			}
		}
		report.FreedItems = append(report.FreedItems, item)
		report.Bytes += item.Bytes
	}
}
