package flow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/flow/recording"
	"rnws/observe/media"
	"rnws/observe/timeline"
)

// ErrNothingToSave reports that the recording has no steps.
var ErrNothingToSave = apierror.Define("FLOW_NOTHING_TO_SAVE", "No input has been recorded since the app was launched.", "drive the app with rnws tap or rnws type, then save the flow")

// Save is `rnws flow save`.
var Save = op.Define(op.Spec{
	Name: "flow save", Summary: "Save the steps since the app's launch as a Maestro flow",
	Hint:     "steps since launch",
	Examples: []string{"rnws flow save login"},
	Timeout:  time.Minute,
	Help: "Writes the actions on the device since the app's last launch, whether by rnws or manual input, to .rnws/flows/FLOW.yaml, " +
		"with an assertion for each route reached. Typed text becomes a parameter.",
	Tool: "flow", Action: "save", Effect: op.Act, Requires: op.Project, AcceptsDevice: true, HasAppData: true,
}, runSave)

// SaveEnv is the part of a call's environment that saving needs.
type SaveEnv interface {
	projectEnv
	media.ArtifactCreator
	Timeline() *timeline.Log
	DeviceSelection() devices.Selection
	DeviceFilter() timeline.DeviceFilter
	Bindings() *binding.Manager
	Session() binding.Session
}

// SaveResult is the output of Save.
type SaveResult struct {
	ID         string   `json:"id"`
	File       string   `json:"file" redact:"-"`
	Parameters []string `json:"parameters"`
	YAML       string   `json:"yaml"`
}

// Text returns the saved file and the command that runs it.
func (r SaveResult) Text() string {
	text := fmt.Sprintf("saved %s\n%srun it: rnws flow run %s", r.File, r.YAML, r.ID)
	if len(r.Parameters) > 0 {
		text += ", with -e KEY=VALUE for " + strings.Join(r.Parameters, ", ")
	}
	return text
}

type saveInput struct {
	Flow    string `json:"flow" help:"the flow's id: letters, digits, - and _" op:"positional,required"`
	Intent  string `json:"intent" help:"the flow's purpose, in one line" hint:"its purpose"`
	Replace bool   `json:"replace" help:"overwrite an existing flow with the same id" hint:"overwrite it"`
}

func runSave(ctx context.Context, env SaveEnv, in saveInput) (SaveResult, error) {
	const maxIDLength = 100
	id := in.Flow
	if len(id) > maxIDLength || strings.Trim(strings.ToLower(id), "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" || id[0] == '-' || strings.EqualFold(id, "config") {
		return SaveResult{}, apierror.InvalidInput.New("%.60q is not a valid flow id", id).WithNext("use letters, digits, - and _ in the flow id")
	}
	root := env.Project().Root
	files, err := listSavedFlowFiles(root)
	if err != nil {
		return SaveResult{}, err
	}
	file := filepath.Join(getFlowsDirectory(root), id+".yaml")
	index := slices.IndexFunc(files, func(existingFile string) bool { return strings.EqualFold(getFlowID(root, existingFile), id) })
	if index >= 0 {
		file = files[index]
		if !in.Replace {
			return SaveResult{}, apierror.InvalidInput.New("%s already exists", file).WithNext("choose another id, or add --replace")
		}
	}
	binding, err := env.Bindings().SelectBinding(root, env.Session(), env.DeviceSelection())
	if err != nil {
		return SaveResult{}, err
	}
	device := env.DeviceFilter()
	appID := ""
	if binding != nil {
		device = timeline.NewDeviceFilter(binding.Device.Key())
		if binding.Device.Platform != devices.Web { // a page has no app id, so the flow gets a placeholder
			appID = binding.App().ID
		}
	}
	events, err := recording.ReadEvents(ctx, env.Timeline(), device, false)
	if err != nil {
		return SaveResult{}, err
	}
	flowRecording := recording.Build(events)
	if flowRecording.IsEmpty() {
		return SaveResult{}, ErrNothingToSave.New("nothing has been pressed or typed since the app was launched").WithNext("rnws tap, or use the app manually")
	}
	for _, omission := range flowRecording.Omissions {
		op.Warn(ctx, "omitted: %s", omission)
	}
	text := flowRecording.FormatYAML(appID, cmp.Or(in.Intent, id))
	if err := os.MkdirAll(getFlowsDirectory(root), 0o755); err != nil {
		return SaveResult{}, err
	}
	if err := errors.Join(atomic.WriteFile(file, bytes.NewReader(text)), os.Chmod(file, 0o644)); err != nil {
		return SaveResult{}, err
	}
	return SaveResult{ID: getFlowID(root, file), File: file, Parameters: flowRecording.Parameters, YAML: string(text)}, env.Flows().saveFingerprints(env.Timeline().Redactor(), flowRecording.Fingerprints)
}

// SaveReplay writes all actions under binding as a flow artifact. path is empty if there are none.
func SaveReplay(ctx context.Context, env SaveEnv, binding *binding.Binding) (path string, err error) {
	events, err := recording.ReadEvents(ctx, env.Timeline(), timeline.NewDeviceFilter(binding.Device.Key()), true)
	flowRecording := recording.Build(events)
	if err != nil || flowRecording.IsEmpty() {
		return "", err
	}
	return media.WriteArtifact(env, "replay-*.yaml", flowRecording.FormatYAML(binding.App().ID, "What session "+binding.Session().Name+" did"))
}
