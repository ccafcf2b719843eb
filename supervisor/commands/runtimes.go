package commands

import (
	"context"

	"rnws/internal/panics"
	"rnws/observe/freshness"
	"rnws/observe/jsruntime"
	"rnws/supervisor/project"
)

// RuntimeReport is a connected app, and whether its code matches the files on disk.
type RuntimeReport struct {
	jsruntime.App
	Code freshness.CheckResult `json:"code"`
}

func checkRuntimes(ctx context.Context, p *project.Project, manager *jsruntime.Manager) []RuntimeReport {
	apps := manager.ListApps()
	reports := make([]RuntimeReport, len(apps))
	var tasks panics.FanOut
	for i, app := range apps {
		tasks.Go(func() { reports[i] = RuntimeReport{app, p.Freshness.CheckRun(ctx, app.RunID)} })
	}
	tasks.Wait()
	return reports
}

func (p ProjectReport) formatFreshnessLines(deviceID string) (lines []string) {
	for _, app := range p.Runtimes {
		if app.Device.ID == deviceID {
			if app.BlockedReason != "" {
				lines = append(lines, "  "+app.BlockedReason)
			}
			lines = append(lines, "  "+app.Code.Text())
		}
	}
	return lines
}
