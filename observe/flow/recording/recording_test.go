package recording

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

func TestBuildProducesValidFlowWithoutDuplicateTaps(t *testing.T) {
	file := filepath.Join(t.TempDir(), "flow.yaml")
	rapid.Check(t, func(t *rapid.T) {
		var events []timeline.Event
		now := time.Now()
		addEvent := func(kind timeline.Kind, data any) {
			encoded, _ := json.Marshal(data)
			events = append(events, timeline.Event{Seq: int64(len(events) + 1), Time: now, Labels: timeline.Labels{Kind: kind}, Data: encoded})
		}
		tapCount := 0
		for range rapid.IntRange(1, 8).Draw(t, "action count") {
			now = now.Add(time.Minute)
			text := rapid.StringMatching(`[a-c1:#'"{}(\\ é-]{1,8}`).Draw(t, "text")
			action := screen.Action{
				Kind: "tap", Element: &screen.ElementDescriptor{Text: text}, Point: &devices.Point{}, AfterSeq: int64(len(events)), RouteAfter: "/" + text,
			}
			interaction := interactionData{Gesture: "press", Text: text}
			tapCount++
			switch rapid.IntRange(0, 3).Draw(t, "kind") {
			case 0: // manual interaction
				addEvent(timeline.Interaction, interaction)
			case 1:
				addEvent(timeline.Interaction, interaction)
				addEvent(screen.ActionEvent, action)
			case 2: // the interaction event arrives after the action
				addEvent(screen.ActionEvent, action)
				addEvent(timeline.Interaction, interaction)
			default:
				action.Kind = "type"
				action.Element.TestID = string(rune('a' + tapCount))
				addEvent(screen.ActionEvent, action)
			}
		}
		recording := Build(events)
		if err := os.WriteFile(file, recording.FormatYAML("", "a: #b"), 0o600); err != nil {
			t.Fatal(err)
		}
		bundle := maestro.Load(file)
		bundle.Walk(func(step *maestro.Step) {
			if step.Command == "tapOn" {
				tapCount--
			}
		})
		if len(bundle.Problems) > 0 || tapCount != 0 || len(bundle.ListParameters()) != len(recording.Parameters) {
			t.Fatalf("saved flow has problems %v and %d missing taps, expected none:\n%s", bundle.Problems, tapCount, bundle.Texts[file])
		}
	})
}
