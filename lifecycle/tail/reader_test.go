package tail

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestReaderStoresEachLineOnceForAnyChunking(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var expected []Line
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`[a-zé日]{1,9}`), 0, 8).Draw(t, "lines") {
			line := Line{Text: text}
			switch rapid.IntRange(0, 9).Draw(t, "kind") {
			case 0, 1:
				line = Line{Text: text + "\n" + text, IsEcho: true}
				encodedEcho, _ := json.Marshal(line.Text)
				text = echoMarker + string(encodedEcho)
			case 9:
				text = strings.Repeat("x", readBufferSize+7)
				line.Text = strings.Repeat("x", maxLineBytes) + " [cut]"
			}
			stream = append(stream, text+"\n"...)
			expected = append(expected, line)
		}
		assertNoError := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		writer, err := os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o600)
		assertNoError(err)
		defer writer.Close()
		sink := &fakeSink{}
		reader, err := openFileReader(path, "origin", "stdout", sink)
		assertNoError(err)
		for len(stream) > 0 {
			chunkSize := rapid.IntRange(1, len(stream)).Draw(t, "written")
			_, err := writer.Write(stream[:chunkSize])
			assertNoError(err)
			stream = stream[chunkSize:]
			for hasMore := true; hasMore; {
				hasMore, err = reader.readBatch(false)
				assertNoError(err)
			}
			if !reader.isSkipping && rapid.Bool().Draw(t, "next supervisor") {
				assertNoError(reader.file.Close())
				reader, err = openFileReader(path, "origin", "stdout", sink)
				assertNoError(err)
			}
		}
		assertNoError(reader.file.Close())
		if !slices.Equal(sink.lines, expected) {
			t.Fatalf("stored lines = %.40v, expected %.40v", sink.lines, expected)
		}
	})
}

func TestReaderHandlesTruncatedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "output")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	sink := &fakeSink{}
	reader, err := openFileReader(path, "origin", "stderr", sink)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.file.Close()
	expected := []Line{{Text: "first"}, {Text: "a longer second"}, {Text: "3"}}
	for _, line := range expected {
		if err := os.WriteFile(path, []byte(line.Text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := reader.readBatch(false); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(sink.lines, expected) {
		t.Errorf("stored lines = %v, expected %v", sink.lines, expected)
	}
}

func TestParseLineSanitizesArbitraryBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fragments := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b[", "\x1b]0;", "\xff", "\x9b", echoMarker, `"\u001b[2J"`})))
		for _, line := range parseLine([]byte(strings.Join(fragments.Draw(t, "pieces"), ""))) {
			if !utf8.ValidString(line.Text) || strings.ContainsFunc(line.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
				t.Fatalf("line text = %q, expected valid UTF-8 without control characters", line.Text)
			}
		}
	})
}

func TestParseLineSeparatesEchoFromPlainOutput(t *testing.T) {
	got := parseLine([]byte("Bundling..." + echoMarker + `" LOG  hi"`))
	if !slices.Equal(got, []Line{{Text: "Bundling..."}, {Text: " LOG  hi", IsEcho: true}}) {
		t.Errorf("parseLine(text + echo) = %v, expected a plain line and an echo", got)
	}
	got = parseLine([]byte(echoMarker + `" LOG  hi" Error: boom`))
	if len(got) != 1 || got[0].IsEcho {
		t.Errorf("parseLine(malformed echo) = %v, expected one plain line", got)
	}
}
