// Package screencmd defines the operations that read a screen and send input to it.
package screencmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/nativetree"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/screen"
)

// Screen is `rnws screen`.
var Screen = op.Define(op.Spec{
	Name:     "screen",
	Summary:  "List the elements on the screen, with refs that other commands accept",
	Examples: []string{"rnws screen", "rnws screen --source"},
	Help: `Each line has the format REF ROLE "text" #testID x,y WIDTHxHEIGHT, in points from the screen's top left corner. The command reads React's ` +
		"tree, and the native tree when another window is in the foreground. A text field shows only the length of its content.",
	Tool: "screen", Effect: op.Read, Requires: op.Project, Replaces: op.Runtime, Timeout: time.Minute,
	AcceptsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runScreen)

type screenInput struct {
	Diff   bool   `json:"diff" help:"show only the changes since this session's last snapshot" hint:"changes only"`
	All    bool   `json:"all" help:"include off-screen and covered elements" hint:"off-screen too"`
	Native bool   `json:"native" help:"add elements of the platform's accessibility tree; may take seconds" hint:"native tree too"`
	Source bool   `json:"source" help:"show each control's component and file:line, and the controls in the source that are not mounted" hint:"add file:line"`
	From   string `json:"from" help:"read this saved uiautomator or idb dump instead of a device" hint:"saved dump file" op:"local"`
}

// ScreenResult is the output of Screen.
type ScreenResult struct {
	State       screen.State           `json:"state"`
	Evidence    string                 `json:"evidence"`
	Headline    string                 `json:"headline"`
	Route       string                 `json:"route,omitempty"`
	Orientation devices.Orientation    `json:"orientation,omitempty"`
	Width       float64                `json:"width"`
	Height      float64                `json:"height"`
	Keyboard    bool                   `json:"keyboard"`
	Overlays    []string               `json:"overlays"`
	Elements    []screen.Element       `json:"elements"`
	Partial     bool                   `json:"partial,omitempty"`
	Diff        *screen.Diff           `json:"diff,omitempty"`
	Findings    []screen.Finding       `json:"findings"`
	Unmounted   []screen.SourceControl `json:"unmounted,omitempty"`

	includesAll   bool
	maxReplyBytes int
}

func runScreen(ctx context.Context, env screen.Env, in screenInput) (ScreenResult, error) {
	if in.From != "" {
		return readDumpFile(env.Caller(), in)
	}
	controller := screen.NewController(env)
	readSnapshot := controller.Read
	if in.Native {
		readSnapshot = controller.ReadNative
	}
	snapshot, err := readSnapshot(ctx)
	if err != nil {
		return ScreenResult{}, err
	}
	previousSnapshot := controller.SwapLastShown(snapshot)
	var unmounted []screen.SourceControl
	if in.Source {
		locatedSnapshot, err := controller.LocateSources(ctx, snapshot)
		if err != nil {
			return ScreenResult{}, err
		}
		if unmounted, err = controller.ListUnmounted(ctx, locatedSnapshot); err != nil {
			op.Warn(ctx, "%s", err)
		}
		snapshot = locatedSnapshot.Snapshot
	}
	recentErrors, err := controller.ListRecentErrors(ctx)
	result := newScreenResult(snapshot, in.All, env.Caller())
	result.State, result.Evidence = controller.EvaluateState(ctx, snapshot, recentErrors)
	result.Unmounted = unmounted
	for _, line := range recentErrors {
		result.Findings = append(result.Findings, screen.Finding{Code: "RECENT_ERROR", Message: line})
	}
	if in.Diff && previousSnapshot != nil {
		result.Diff = new(screen.Compare(previousSnapshot, snapshot))
	}
	return result, err
}

func readDumpFile(caller op.Caller, in screenInput) (ScreenResult, error) {
	if in.Diff || in.Source {
		return ScreenResult{}, apierror.InvalidInput.New("--from cannot be combined with --diff or --source").WithNext("omit --diff and --source")
	}
	path := caller.ResolvePath(in.From)
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, nativetree.MaxBytes+1))
	}
	if err != nil {
		return ScreenResult{}, apierror.InvalidInput.New("cannot read the dump in --from: %w", err).WithNext("pass the path of a file")
	}
	snapshot, err := screen.ParseDump(data)
	if err != nil {
		return ScreenResult{}, err
	}
	result := newScreenResult(snapshot, in.All, caller)
	result.State, result.Evidence = snapshot.GetState()
	return result, nil
}

func newScreenResult(snapshot *screen.Snapshot, includesAll bool, caller op.Caller) ScreenResult {
	return ScreenResult{
		Headline: snapshot.GetHeadline(), Route: snapshot.Route, Orientation: snapshot.Screen.Orientation, Width: snapshot.Screen.Width, Height: snapshot.Screen.Height,
		Keyboard: snapshot.HasKeyboard(), Overlays: snapshot.ListOverlays(), Partial: snapshot.IsPartial, Findings: snapshot.ListFindings(),
		Elements: screen.MaskElements(snapshot.Filter(func(element screen.Element) bool { return !element.IsPart })), includesAll: includesAll, maxReplyBytes: caller.MaxReplyBytes,
	}
}

// Text returns a heading, the elements or their changes, and the findings.
func (r ScreenResult) Text() string {
	heading := string(r.State)
	if r.Headline != "" {
		heading += " " + strconv.Quote(fmt.Sprintf("%.80s", r.Headline))
	}
	if r.Route != "" {
		heading += " at " + r.Route
	}
	heading += strings.TrimRight(fmt.Sprintf(", %.0fx%.0f %s", r.Width, r.Height, r.Orientation), " ")
	if r.Keyboard {
		heading += ", keyboard"
	}
	headerLines := []string{heading}
	if r.State != screen.Content || len(r.Elements) == 0 {
		headerLines = append(headerLines, "because "+r.Evidence)
	}
	if len(r.Overlays) > 0 {
		headerLines = append(headerLines, "in front: "+strings.Join(r.Overlays, ", "))
	}
	var bodyLines, footerLines []string
	switch {
	case r.Diff == nil:
		bodyLines = screen.FormatElements(r.Elements, r.includesAll)
	case !r.Diff.IsEmpty():
		bodyLines = r.Diff.FormatLines()
	default:
		bodyLines = []string{"no change"}
	}
	for _, control := range r.Unmounted {
		bodyLines = append(bodyLines, "not mounted: "+control.String())
	}
	if r.Partial {
		footerLines = append(footerLines, "… the screen has too many elements to read them all")
	}
	for _, finding := range r.Findings {
		footerLines = append(footerLines, "! "+finding.String())
	}
	return joinTruncated(headerLines, bodyLines, footerLines, r.maxReplyBytes)
}

// joinTruncated joins the three sections, truncating only bodyLines to fit maxReplyBytes.
func joinTruncated(headerLines, bodyLines, footerLines []string, maxReplyBytes int) string {
	const envelopeBytes = 400 // bytes that the frontend adds to the reply
	if maxReplyBytes > 0 {
		maxReplyBytes = max(1, maxReplyBytes-envelopeBytes-len(strings.Join(headerLines, "\n"))-len(strings.Join(footerLines, "\n")))
	}
	return strings.Join(append(append(headerLines, screen.TruncateLines(bodyLines, maxReplyBytes)...), footerLines...), "\n")
}
