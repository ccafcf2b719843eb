package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/internal/redact"
	"rnws/workspace"
)

func TestSecretDetectedLaterIsRemovedFromTheStore(t *testing.T) {
	const secret, oldSecret = "q7Lm2xVb9Rt4Zk8w", "h3Jd6sWn1Pc5Yf0u"
	directory := t.TempDir()
	log, _ := openTestLog(t, directory, workspace.Retention{})
	log.Append(newLine(Info, "long ago "+oldSecret))
	log.Append(slices.Repeat([]Event{newLine(Debug, "filler")}, maxScrubEvents)...)
	longEvent := newLine(Debug, strings.Repeat("x ", 9000)+secret)
	longEvent.Data = json.RawMessage(`{"access":"` + secret + `"}`)
	if err := log.AppendAndWait(newLine(Info, "got "+secret), longEvent); err != nil {
		t.Fatal(err)
	}

	origin := redact.Origin("https://api.example.com")
	placeholder := log.Redactor().HTTPHeader(origin, "X-Api-Key", secret)
	oldPlaceholder := log.Redactor().HTTPHeader(origin, "X-Api-Key", oldSecret)
	log.Append(newLine(Info, "a request"))
	if got, expected := readTexts(t, log, Query{MinLevel: Info}), []string{"long ago " + oldPlaceholder, "got " + placeholder, "a request"}; !slices.Equal(got, expected) {
		t.Errorf("event texts = %q, expected %q", got, expected)
	}
	assertNotOnDisk(t, directory, secret)
}

func TestSecretIsErasedFromDiskAfterABlockingReadEnds(t *testing.T) {
	const secret = "v5Gn8cKe2Qa7Ur3z"
	directory := t.TempDir()
	log, _ := openTestLog(t, directory, workspace.Retention{})
	storeLine := func(text string) {
		if err := log.AppendAndWait(newLine(Info, text)); err != nil {
			t.Fatal(err)
		}
	}
	storeLine("got " + secret)
	rows, err := log.tables.db.Reader.Model(&eventRow{}).Rows()
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	log.Redactor().HTTPHeader("https://api.example.com", "X-Api-Key", secret)
	storeLine("a request")
	if err := errors.Join(rows.Err(), rows.Close()); err != nil {
		t.Fatal(err)
	}
	storeLine("the read")
	assertNotOnDisk(t, directory, secret)
}

func assertNotOnDisk(t *testing.T, directory, secret string) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(directory, "project.db*"))
	for _, file := range files {
		if content, _ := os.ReadFile(file); bytes.Contains(content, []byte(secret)) {
			t.Errorf("file %s contains the secret %q", file, secret)
		}
	}
}
