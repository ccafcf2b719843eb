package errorlog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"rnws/observe/metrolog"
	"rnws/observe/timeline"
)

// Edit is a change to a file in an error's stack that the app has received. It may have fixed the error, and may have
// shifted its line numbers.
type Edit struct {
	File string    `json:"file"`
	Time time.Time `json:"time"`
	// IsBuildFix is true if the error is a failed build whose bundle built successfully at Time. File is then empty.
	IsBuildFix bool `json:"fixedBuild,omitempty"`
}

// Text describes the edit relative to the error.
func (e Edit) Text() string {
	if e.IsBuildFix {
		return "fixed: it builds again since " + timeline.FormatTime(e.Time)
	}
	return fmt.Sprintf("before the edit of %s at %s", e.File, timeline.FormatTime(e.Time))
}

// attachEdits sets the Edit of each group to the first later edit within the query's bounds. groups are sorted latest
// first.
func (m *Mapper) attachEdits(ctx context.Context, query timeline.Query, groups []Group) error {
	const maxRefreshEvents = 200
	if len(groups) == 0 {
		return nil
	}
	page, err := m.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Refresh}, Device: query.Device, Limit: maxRefreshEvents,
		After: groups[len(groups)-1].Seq, Before: query.Before, Until: query.Until,
	})
	for _, refresh := range page.Events {
		markEditedGroups(groups, refresh)
	}
	if err != nil || !slices.ContainsFunc(groups, func(group Group) bool { return group.Type == Build }) {
		return err
	}
	buildPage, err := m.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Build, timeline.Refresh}, Limit: maxReadEvents,
		After: groups[len(groups)-1].Seq - 1, Before: query.Before, Until: query.Until,
	})
	for i := range groups {
		if groups[i].Type == Build {
			annotateFailedBuild(&groups[i], buildPage.Events)
		}
	}
	return err
}

// annotateFailedBuild sets the location of a failed build, and the time of its bundle's next successful build. events
// are sorted oldest first.
func annotateFailedBuild(group *Group, events []timeline.Event) {
	var failedBuild metrolog.BuildData
	for _, event := range events {
		var data metrolog.BuildData
		_ = json.Unmarshal(event.Data, &data) // events stored by earlier versions have no Data
		if event.Seq == group.Seq {
			failedBuild = data
			group.Location = data.Location
		}
		// A Metro without the preload does not name the bundle of a failed Fast Refresh.
		if event.Seq > group.Seq && event.Level == timeline.Info && (failedBuild.Bundle == "" || failedBuild.Bundle == data.Bundle) {
			group.Edit = &Edit{Time: event.Time, IsBuildFix: true}
			return
		}
	}
}

func markEditedGroups(groups []Group, refresh timeline.Event) {
	files, elapsed := refresh.ParseRefresh()
	// A refresh is recorded after it has run, and therefore after any error that it causes.
	startTime := refresh.Time.Add(-elapsed)
	for i, group := range groups {
		if group.Edit != nil || group.DeviceKey() != refresh.DeviceKey() || !group.LastTime.Before(startTime) {
			continue
		}
		for _, frame := range slices.Concat(group.Stack, group.Components) {
			if frame.IsAppCode && slices.Contains(files, frame.File) {
				groups[i].Edit = &Edit{File: frame.File, Time: refresh.Time}
				break
			}
		}
	}
}
