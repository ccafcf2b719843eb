package flow

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/internal/op"
)

func TestCandidatesAreTheStandaloneFlowsAndDifferingLockedCopies(t *testing.T) {
	root := t.TempDir()
	writeSavedFlow := func(id, header, steps string) {
		path := filepath.Join(getFlowsDirectory(root), id+".yaml")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("appId: demo\n"+header+"---\n"+steps), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	writeSavedFlow("edited", "", "- launchApp\n")
	writeSavedFlow("old", "tags: [deprecated]\n", "- launchApp\n")
	writeSavedFlow("order", "", "- runFlow: parts/open.yaml\n")
	writeSavedFlow("parts/open", "", "- launchApp\n")
	writeSavedFlow("search", "", "- inputText: ${QUERY}\n")
	for _, id := range []string{"edited", "order"} {
		flow, err := openFlow(root, op.Caller{}, id)
		if err := cmp.Or(err, writeLockedCopy(flow, getLockDirectory(root, id), "")); err != nil {
			t.Fatal(err)
		}
	}
	writeSavedFlow("edited", "", "- back\n")

	candidates, err := ListCandidates(t.Context(), root, op.Caller{}, nil, nil)
	var actual strings.Builder
	for _, candidate := range candidates {
		fmt.Fprintf(&actual, "[%s: %s]", candidate.ID, candidate.Problem)
	}
	const expected = "[edited: ][order: ][search: search needs a value for QUERY; pass each as -e KEY=VALUE][edited (locked): ]"
	if actual.String() != expected || err != nil {
		t.Errorf("expected %s, got %s and error %v", expected, actual.String(), err)
	}
}
