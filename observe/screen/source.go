package screen

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/envlist"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
	"rnws/observe/sourcemap"
)

//go:embed controls.cjs
var controlsScript string

// inputProps are the props that mark a JSX element as a control.
var inputProps = []string{"onPress", "onLongPress", "onChangeText", "onValueChange", "onSubmitEditing", "href"}

// SourceControl is the location of a control in the app's source code.
type SourceControl struct {
	Name    string `json:"name"`
	TestID  string `json:"testID,omitempty"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	EndLine int    `json:"endLine"`
}

func (w SourceControl) String() string {
	line := fmt.Sprintf("%s %s:%d", textfmt.QuoteIfNeeded(w.Name), w.File, w.Line)
	if w.TestID != "" {
		line += " #" + textfmt.QuoteIfNeeded(w.TestID)
	}
	return line
}

// LocatedSnapshot is a snapshot whose controls have their Source set.
type LocatedSnapshot struct {
	*Snapshot

	files        []string
	mountedLines map[string][]int // the line numbers of mounted controls, by file
	isComplete   bool
}

// LocateSources finds the source location of each control. It is slow for hundreds of controls.
func (c *Controller) LocateSources(ctx context.Context, snapshot *Snapshot) (LocatedSnapshot, error) {
	snapshotCopy := *snapshot
	snapshotCopy.Elements = slices.Clone(snapshot.Elements)
	locatedSnapshot := LocatedSnapshot{Snapshot: &snapshotCopy, mountedLines: map[string][]int{}}
	if c.app == nil || snapshot.runID == "" {
		return locatedSnapshot, nil
	}
	ids := []int{}
	for _, element := range snapshot.Filter(func(element Element) bool { return element.IsControl && element.hostID != 0 }) {
		ids = append(ids, element.hostID)
	}
	response, err := inject.GetScreenOrigins(ctx, c.app, ids, inputProps)
	if err != nil {
		return locatedSnapshot, err
	}
	frames, err := c.resolveOrigins(ctx, response.Origins)
	if err != nil {
		return locatedSnapshot, err
	}
	for i := range snapshotCopy.Elements {
		element := &snapshotCopy.Elements[i]
		for _, owner := range response.HostComponents[element.hostID] {
			frame := frames[owner.OriginIndex]
			if frame.IsAppCode {
				element.Component = owner.Name
				element.Source = fmt.Sprintf("%s:%d", frame.File, frame.Line)
				break
			}
		}
	}
	for _, index := range response.MountedIndexes {
		locatedSnapshot.mountedLines[frames[index].File] = append(locatedSnapshot.mountedLines[frames[index].File], frames[index].Line)
	}
	locatedSnapshot.files = response.Files
	locatedSnapshot.isComplete = !response.IsPartial
	return locatedSnapshot, nil
}

func (c *Controller) resolveOrigins(ctx context.Context, origins []inject.Origin) ([]sourcemap.Frame, error) {
	var positions []sourcemap.Position
	stackEndIndexes := make([]int, len(origins))
	for i, origin := range origins {
		_, stack := sourcemap.ParseStack(origin.Stack)
		positions = append(positions, stack...)
		stackEndIndexes[i] = len(positions)
	}
	sourceMap, err := c.env.LoadSourceMap(ctx)
	if err != nil {
		return nil, err
	}
	stackFrames, err := sourceMap.ResolveCurrent(ctx, positions)
	frames := make([]sourcemap.Frame, len(origins))
	startIndex := 0
	for i, origin := range origins {
		frames[i], _ = sourcemap.FindFirstAppFrame(stackFrames[startIndex:stackEndIndexes[i]])
		if origin.File != "" {
			frames[i] = sourcemap.NewFrame(c.env.Project().Root, origin.File, origin.Line, origin.Column)
		}
		startIndex = stackEndIndexes[i]
	}
	if slices.ContainsFunc(frames, func(frame sourcemap.Frame) bool { return frame.IsApproximate }) {
		op.Warn(ctx, "files changed after the app loaded, so line numbers may be wrong: rnws reload")
	}
	return frames, err
}

// ListUnmounted returns the controls in the project's bundled files that are not currently mounted.
func (c *Controller) ListUnmounted(ctx context.Context, locatedSnapshot LocatedSnapshot) ([]SourceControl, error) {
	if !locatedSnapshot.isComplete {
		op.Warn(ctx, "unmounted controls are omitted: the app is not in the foreground, or has too many mounted controls")
		return nil, nil
	}
	environ := c.env.Caller().Environ
	nodePath := envlist.LookPath(environ, "node")
	if nodePath == "" {
		return nil, devices.ErrToolMissing.New("reading the app's source requires node, which is not on PATH").WithNext("add node to PATH, or omit --source")
	}
	request, _ := json.Marshal(map[string]any{"files": locatedSnapshot.files, "props": inputProps}) // cannot fail: the value contains only strings
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, nodePath, "--input-type=commonjs", "-e", controlsScript)
	cmd.Dir = c.env.Project().Root
	cmd.Env = environ
	cmd.Stdin = bytes.NewReader(request)
	cmd.Stderr = &stderr
	var response struct {
		Controls      []SourceControl
		UnparsedFiles []string
	}
	output, err := cmd.Output()
	if err = cmp.Or(err, json.Unmarshal(output, &response)); err != nil {
		_, errorMessage, _ := strings.Cut(stderr.String(), "\nError: ")
		return nil, devices.ErrToolMissing.New("the app's source cannot be parsed: %s", cmp.Or(textfmt.FirstLine(errorMessage), err.Error())).WithNext("rnws doctor")
	}
	if len(response.UnparsedFiles) > 0 {
		op.Warn(ctx, "%s could not be parsed, such as %s", textfmt.FormatCount(len(response.UnparsedFiles), "file"), response.UnparsedFiles[0])
	}
	unmountedControls := slices.DeleteFunc(response.Controls, func(control SourceControl) bool {
		return slices.ContainsFunc(locatedSnapshot.mountedLines[control.File], func(line int) bool { return line >= control.Line && line <= control.EndLine })
	})
	slices.SortFunc(unmountedControls, func(a, b SourceControl) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return unmountedControls, nil
}
