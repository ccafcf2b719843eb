package verify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/textfmt"
	"rnws/observe/errorlog"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/workspace/gitbase"
)

const maxListedErrors = 10

// editTimes dates the edits of a change.
type editTimes struct {
	firstEditTime, lastEditTime time.Time
	byFile                      map[string]time.Time // the last edit, by module name
}

// addFile adds a file that has had its content since editTime, and whose change began at or before changeTime.
func (t *editTimes) addFile(name string, editTime, changeTime time.Time) {
	t.byFile[name] = editTime
	if editTime.After(t.lastEditTime) {
		t.lastEditTime = editTime
	}
	t.firstEditTime = getEarliest(t.firstEditTime, editTime, changeTime)
}

// findFirstIndirectEdit returns the time of the earliest deletion, or edit of configuration, dependencies or native code,
// among files. It is zero if there is none.
func (a analyzer) findFirstIndirectEdit(files []analyzedFile) (firstTime time.Time) {
	for _, file := range files {
		switch {
		case file.isUnrelated:
		case file.kind == gitbase.Deleted:
			firstTime = getEarliest(firstTime, a.estimateDeletionTime(file.path))
		case file.ignoreReason == "" && a.getCategory(file.changedFile) != "":
			firstTime = getEarliest(firstTime, file.modTime)
		}
	}
	return firstTime
}

// getEarliest ignores zero times.
func getEarliest(times ...time.Time) (earliest time.Time) {
	for _, timestamp := range times {
		if !timestamp.IsZero() && (earliest.IsZero() || timestamp.Before(earliest)) {
			earliest = timestamp
		}
	}
	return earliest
}

// isCurrent reports whether group has occurred with the code on disk: after the last edit, or after the last edit of all
// changed files in its stack.
func (t editTimes) isCurrent(group errorlog.Group) bool {
	if group.Edit != nil || group.Type == errorlog.Build {
		return false // the bundle check covers builds
	}
	var stackEditTime time.Time
	for _, frame := range slices.Concat(group.Stack, group.Components) {
		if t.byFile[frame.File].After(stackEditTime) {
			stackEditTime = t.byFile[frame.File]
		}
	}
	return !group.LastTime.Before(getEarliest(t.lastEditTime, stackEditTime))
}

// getErrorKey identifies an error across edits, which move its line.
func getErrorKey(group errorlog.Group) [3]string {
	frame, _ := sourcemap.FindFirstAppFrame(slices.Concat(group.Stack, group.Components))
	return [...]string{string(group.Type), timeline.NormalizeText(group.Message), frame.File}
}

// checkErrors passes unless the code on disk has had an error that did not occur before the change began. It reads
// the errors of all devices, because a function counts as executed on any of them.
func checkErrors(ctx context.Context, mapper *errorlog.Mapper, times editTimes, ignoredTexts []string) (Check, error) {
	recentGroups, err := mapper.ReadGroups(ctx, timeline.Query{Since: times.firstEditTime})
	if err != nil {
		return Check{}, err
	}
	earlierGroups, err := mapper.ReadGroups(ctx, timeline.Query{Until: times.firstEditTime})
	if err != nil {
		return Check{}, err
	}
	return evaluateErrors(recentGroups, earlierGroups.Groups, times, ignoredTexts), nil
}

func evaluateErrors(recentGroups errorlog.Groups, earlierGroups []errorlog.Group, times editTimes, ignoredTexts []string) Check {
	earlierKeys := map[[3]string]bool{}
	for _, group := range earlierGroups {
		earlierKeys[getErrorKey(group)] = true
	}
	var headlines []string
	var earlierCount, ignoredCount int
	for _, group := range recentGroups.Groups {
		switch {
		case !times.isCurrent(group):
		case earlierKeys[getErrorKey(group)]:
			earlierCount++
		case slices.ContainsFunc(ignoredTexts, func(text string) bool { return strings.Contains(group.Message, text) }):
			ignoredCount++
		default:
			headlines = append(headlines, group.Headline())
		}
	}
	check := Check{Name: errorsCheck, Passed: len(headlines) == 0 && !recentGroups.IsPartial, Problems: headlines[:min(len(headlines), maxListedErrors)]}
	check.Detail = fmt.Sprintf("%s since the edit at %s", textfmt.FormatCount(len(headlines), "new error"), timeline.FormatTime(times.lastEditTime))
	if earlierCount > 0 {
		check.Detail += fmt.Sprintf("; %d also occurred before the change", earlierCount)
	}
	if ignoredCount > 0 {
		check.Detail += fmt.Sprintf("; %d ignored", ignoredCount)
	}
	if recentGroups.IsPartial {
		check.Detail += "; there are too many errors to compare them all"
	}
	return check
}
