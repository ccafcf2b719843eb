package gc

import (
	"context"

	"rnws/devices/pool"
	"rnws/internal/op"
	"rnws/supervisor/project"
)

// collectDevices deletes the created devices of deleted projects, and adds them to report.
func (in collectInput) collectDevices(ctx context.Context, devicePool *pool.Pool, report *CollectResult) {
	for _, record := range devicePool.ListRecords() {
		if !project.IsDeleted(record.Root) {
			continue
		}
		_, err := record.Worktree.IsDeleted()
		if in.Unmounted {
			err = nil
		}
		if err == nil && !in.DryRun {
			op.ReportProgress(ctx, "deleting %s", record.FormatLabel())
			err = devicePool.Delete(ctx, record)
		}
		item := Item{Kind: Device, Name: record.Worktree.Name, Root: record.Root, Device: record.FormatLabel()}
		if err != nil {
			item.Reason = err.Error()
			report.SkippedItems = append(report.SkippedItems, item)
		} else {
			report.FreedItems = append(report.FreedItems, item)
		}
	}
}
