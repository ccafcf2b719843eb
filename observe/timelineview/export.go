package timelineview

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/redact"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// ExportSummary describes the ZIP file of an exported range.
type ExportSummary struct {
	Path          string `json:"path" redact:"-"`
	EventCount    int    `json:"events"`
	ArtifactCount int    `json:"artifacts"`
	ExcludedCount int    `json:"leftOut"` // artifacts that cannot be redacted
}

func (e ExportSummary) formatText(isTruncated bool) string {
	text := fmt.Sprintf("%s\n%s, %s", e.Path, textfmt.FormatCount(e.EventCount, "event"), textfmt.FormatCount(e.ArtifactCount, "artifact"))
	if e.ExcludedCount > 0 {
		text += fmt.Sprintf("; %d more cannot be redacted, and need --unredacted", e.ExcludedCount)
	}
	if isTruncated {
		text += "\nthe range has more events than fit in one export: export it in parts"
	}
	return text
}

func exportRange(env timelineEnv, result TimelineResult, events []timeline.Event, input timelineInput) (TimelineResult, error) {
	file, err := env.NewArtifact("timeline-*.zip")
	if err != nil {
		return TimelineResult{}, err
	}
	events = slices.DeleteFunc(events, func(event timeline.Event) bool { return isOtherSessionCall(newEntry(event), input.Session) })
	archive := archiveWriter{Writer: zip.NewWriter(file), ExportSummary: ExportSummary{Path: file.Name(), EventCount: len(events)}, includesUnredacted: input.Unredacted, redactor: env.Timeline().Redactor()}
	err = errors.Join(archive.addEvents(result, events), archive.addArtifacts(events), archive.Close(), file.Close())
	result.Entries = []Entry{}
	result.Export = &archive.ExportSummary
	return result, err
}

type archiveWriter struct {
	*zip.Writer
	ExportSummary
	includesUnredacted bool
	redactor           *redact.Redactor
}

func (w *archiveWriter) addFile(name string, content io.Reader) error {
	entryWriter, err := w.Create(name)
	if err == nil {
		_, err = io.Copy(entryWriter, content)
	}
	return err
}

// addEvents writes the timeline's text and events. It redacts them again, for secrets that were registered after an
// event was stored.
func (w *archiveWriter) addEvents(result TimelineResult, events []timeline.Event) error {
	if err := w.addFile("timeline.txt", strings.NewReader(textfmt.EscapeControlCharacters(w.redactor.Text(result.Text()))+"\n")); err != nil {
		return err
	}
	entryWriter, err := w.Create("events.jsonl")
	for i := 0; err == nil && i < len(events); i++ {
		event := events[i]
		event.Text = w.redactor.Text(event.Text)
		event.Data = w.redactor.Record(event.Data)
		err = json.NewEncoder(entryWriter).Encode(event)
	}
	return err
}

func (w *archiveWriter) addArtifacts(events []timeline.Event) error {
	for _, event := range events {
		for _, name := range newEntry(event).call.Artifacts {
			if err := w.addArtifact(filepath.Base(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

func (w *archiveWriter) addArtifact(name string) error {
	file, err := os.Open(filepath.Join(filepath.Dir(w.Path), name))
	if err != nil {
		return err
	}
	defer file.Close()
	var content io.Reader = file
	switch {
	case strings.Contains(name, "-timeline-"): // the artifact is an earlier export
		return nil
	case strings.HasSuffix(name, ".cpuprofile") || strings.Contains(name, "-react-"):
		data, err := io.ReadAll(file)
		if err != nil || len(data) == 0 { // an empty profile is still being recorded
			return err
		}
		content = strings.NewReader(string(w.redactor.Record(data)))
	case !w.includesUnredacted:
		w.ExcludedCount++
		return nil
	}
	w.ArtifactCount++
	return w.addFile("artifacts/"+name, content)
}
