package profile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/internal/op"
)

type directoryEnv string

func (e directoryEnv) Caller() op.Caller { return op.Caller{Dir: string(e)} }

// showText returns the summary of a file with content, with white space collapsed, or the error message.
func showText(t *testing.T, content string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "file"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := runShow(t.Context(), directoryEnv(dir), showInput{File: "file"})
	if err != nil {
		return err.Error()
	}
	return strings.Join(strings.Fields(result.Text()), " ")
}

const devToolsProfile = `{"version":5,"dataForRoots":[{"rootID":1,
"snapshots":[[1,{"displayName":null}],[2,{"displayName":"List"}],[3,{"displayName":"Row"}],[4,{"displayName":"Row"}]],
"commitData":[{"duration":9,"fiberSelfDurations":[[1,0],[2,6],[3,1],[4,1.5],[5,0.5]],"changeDescriptions":[
[2,{"didHooksChange":true,"props":["items"],"context":true}],[3,{"props":[],"state":null,"context":false}],[4,{"context":[]}],[5,{"isFirstMount":true}]]},
{"duration":2,"fiberSelfDurations":[[2,2]],"changeDescriptions":null}]}]}`

func TestShowDetectsFormatDespiteBOMAndLineEndings(t *testing.T) {
	for content, expected := range map[string]string{
		devToolsProfile: "2 commits, which took 11 ms to render, the slowest 9 ms wasted renders ms component 2 2 2.5 Row: 2× parent, with the same props " +
			"0 2 8 List: 1× props items and state and context 0 1 0.5 (mounted during the profile): 1× mount",
		`[{"name":"Layout","ph":"X","dur":1500}]`:                                        "1.5 1.5 1 Layout",
		`<row><weight>2000000</weight><backtrace><frame name="draw"/></backtrace></row>`: "2 2 draw native",
		`{"name":"shop"}`: "is not a profile",
		"":                "is not a profile",
	} {
		for _, variant := range []string{content, "\n" + content, "\ufeff\r\n" + strings.ReplaceAll(content, "\n", "\r\n") + "\r\n"} {
			if got := showText(t, variant); !strings.Contains(got, expected) {
				t.Errorf("profile show of %q = %s, expected %q", variant, got, expected)
			}
		}
	}
}

func FuzzRenders(f *testing.F) {
	f.Add([]byte(devToolsProfile))
	f.Add([]byte(`{"dataForRoots":[],"rnws":{"commits":1,"components":[{"name":"Row"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if renders := readRenders(data); renders != nil && !strings.Contains(renders.Text(), "commit") {
			t.Errorf("summary text = %s, expected a commit count", renders.Text())
		}
	})
}
