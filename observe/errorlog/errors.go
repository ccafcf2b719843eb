package errorlog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// Errors defines the `rnws errors` operation.
var Errors = op.Define(op.Spec{
	Name:     "errors",
	Summary:  "List grouped errors with source-mapped stacks and a code frame",
	Hint:     "grouped, with source",
	Examples: []string{"rnws errors --since 10m"},
	Help: "Shows uncaught errors, unhandled rejections, render errors, console.error calls, failed builds and native " +
		"crashes, latest first, even after the app or Metro exits. To check a fix, pass the next field of a reply as --since.",
	Tool: "logs", Action: "errors", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true, AcceptsDevice: true,
}, runErrors)

type errorsEnv interface {
	Caller() op.Caller
	DeviceFilter() timeline.DeviceFilter
	ErrorMapper() *Mapper
	WaitForEchoedErrors(ctx context.Context)
	DescribeUndetectedBuildFailures(context.Context) string
}

type errorsInput struct {
	timeline.Range
	Limit int  `json:"limit" help:"maximum number of groups" short:"n" default:"10" min:"1" max:"10000"`
	Full  bool `json:"full" help:"include full messages and library frames" hint:"library frames too"`
}

// ErrorsResult is the output of Errors.
type ErrorsResult struct {
	Groups
	OmittedGroupCount int `json:"omitted,omitempty"` // earlier groups that exceed the limit
	// UncheckedReason explains which errors rnws cannot detect.
	UncheckedReason string `json:"unchecked,omitempty"`

	isFull bool
}

func runErrors(ctx context.Context, env errorsEnv, input errorsInput) (ErrorsResult, error) {
	query, err := input.BuildQuery(env.DeviceFilter())
	if err != nil {
		return ErrorsResult{}, err
	}
	env.WaitForEchoedErrors(ctx)
	groups, err := env.ErrorMapper().ReadGroups(ctx, query)
	const footerBytes = 200
	replyBudget := textfmt.NewBudget(env.Caller().MaxReplyBytes, footerBytes)
	groupCount := 0
	for _, group := range groups.Groups[:min(len(groups.Groups), input.Limit)] {
		if !replyBudget.Consume(len(group.formatText(input.Full, true))+2) && groupCount > 0 {
			break
		}
		groupCount++
	}
	result := ErrorsResult{Groups: groups, OmittedGroupCount: len(groups.Groups) - groupCount, UncheckedReason: env.DescribeUndetectedBuildFailures(ctx), isFull: input.Full}
	result.Groups.Groups = groups.Groups[:groupCount]
	return result, err
}

// Text returns one paragraph per group.
func (r ErrorsResult) Text() string {
	groups := r.Groups.Groups
	if len(groups) == 0 && r.UncheckedReason != "" {
		return fmt.Sprintf("builds are not checked: %s\n-- no other errors; later ones: --since %d", r.UncheckedReason, r.NextSeq)
	}
	if len(groups) == 0 {
		return fmt.Sprintf("no errors; later ones: --since %d", r.NextSeq)
	}
	hasSeveralDevices := slices.ContainsFunc(groups, func(group Group) bool {
		return group.DeviceLabel != "" && slices.ContainsFunc(groups, func(otherGroup Group) bool {
			return otherGroup.DeviceLabel != "" && otherGroup.DeviceKey() != group.DeviceKey()
		})
	})
	var text strings.Builder
	for _, group := range groups {
		text.WriteString(group.formatText(r.isFull, hasSeveralDevices) + "\n\n")
	}
	if r.UncheckedReason != "" {
		text.WriteString("builds are not checked: " + r.UncheckedReason + "\n")
	}
	text.WriteString("-- ")
	if r.OmittedGroupCount > 0 {
		fmt.Fprintf(&text, "%s: --until %d; ", textfmt.FormatCount(r.OmittedGroupCount, "earlier group"), groups[len(groups)-1].Seq)
	}
	if r.IsPartial {
		text.WriteString("the oldest errors are not counted; ")
	}
	return text.String() + fmt.Sprintf("later errors: --since %d", r.NextSeq)
}

// Headline returns a one-line summary of the group.
func (g Group) Headline() string {
	line, _, _ := strings.Cut(g.Message, "\n")
	headline := fmt.Sprintf("%s: %.200s", g.Type, line)
	if g.Location != "" {
		headline += " at " + g.Location
	}
	if g.Count > 1 {
		headline += fmt.Sprintf(" (%d times)", g.Count)
	}
	if g.Edit != nil {
		headline += ", " + g.Edit.Text()
	}
	return headline
}

func (g Group) formatText(isFull, includeDevice bool) string {
	heading := timeline.FormatTime(g.LastTime) + " " + string(g.Type)
	if g.Count > 1 {
		heading += fmt.Sprintf(" ×%d since %s", g.Count, timeline.FormatTime(g.FirstTime))
	}
	if includeDevice && g.DeviceLabel != "" {
		heading += " [" + g.DeviceLabel + "]"
	}
	if g.Edit != nil {
		heading += " (" + g.Edit.Text() + ")"
	}
	const maxMessageLength = 1000
	message := []rune(g.Message)
	if len(message) > maxMessageLength && !isFull {
		message = append(message[:maxMessageLength], []rune("… (--full has the rest)")...)
	}
	lines := slices.Concat([]string{heading + ": " + string(message)}, g.FormatLines(isFull))
	// Indent continuation lines, so that an app's text cannot be mistaken for another group.
	return strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n  ")
}

// FormatLines returns the lines of the stack, the code frame and the component stack. isFull includes library frames.
func (t Trace) FormatLines(isFull bool) []string {
	lines := sourcemap.FormatStack(t.Stack, "at", isFull)
	if t.CodeFrame != "" {
		lines = append(lines, t.CodeFrame)
	}
	if _, hasAppFrame := sourcemap.FindFirstAppFrame(t.Components); hasAppFrame || isFull {
		lines = append(lines, sourcemap.FormatStack(t.Components, "in", isFull)...)
	}
	if t.UnmappedReason != "" {
		lines = append(lines, "not mapped: "+t.UnmappedReason)
	}
	return lines
}
