package upgrade

import (
	"archive/zip"
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"rnws/locks"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/require"
)

// The values in version1.zip that depend on the machine that wrote it.
const (
	version1Root       = "/tmp/rnws-v1/shop"
	version1ProjectDir = "home/projects/cb66e1235fb5"
	version1Port       = "18081"
	version1StartTicks = `"since":2448809`
	version1Leader     = `{"pid":9722,"birth":"BIRTH"}`
	version1Server     = `{"pid":9754,"birth":"BIRTH"}`
)

// restoredState is the archive's state directory, relocated to a temporary project whose Metro is still running.
type restoredState struct {
	env      *harness.Env
	archive  fs.FS
	root     string
	port     int
	metroPID int
}

func restoreVersion1(t *testing.T) *restoredState {
	archive, err := zip.OpenReader("testdata/version1.zip")
	require.NoError(t, err)
	t.Cleanup(func() { archive.Close() })

	project := fakemetro.New(t, fakemetro.Options{Dir: filepath.Join(t.TempDir(), "shop"), Name: "demo-expo", Expo: true})
	state := &restoredState{archive: archive, root: project.Root, port: fakemetro.ReservePortRange()}
	state.metroPID = project.StartExternal(state.port)
	state.env = harness.New(t)
	state.env.RunGit(state.root, "init")

	projectDir := state.env.Home.ProjectDir(state.root)
	state.extractDirectory("shop", state.root)
	state.extractDirectory(version1ProjectDir, projectDir)
	state.relocateRecords(projectDir)
	state.relocateMachineStore()
	return state
}

func (s *restoredState) readFile(name string) []byte {
	content, err := fs.ReadFile(s.archive, name)
	require.NoError(s.env.T, err)
	return content
}

func (s *restoredState) extractDirectory(name, destination string) {
	directory, err := fs.Sub(s.archive, name)
	require.NoError(s.env.T, err)
	require.NoError(s.env.T, os.CopyFS(destination, directory))
}

// relocateRecords replaces the root, port and process identities in the project's JSON records.
func (s *restoredState) relocateRecords(projectDir string) {
	identity, err := locks.Identify(s.metroPID)
	require.NoError(s.env.T, err)
	identityJSON, err := json.Marshal(identity)
	require.NoError(s.env.T, err)
	replacer := strings.NewReplacer(strconv.Quote(version1Root), strconv.Quote(s.root), version1Port, strconv.Itoa(s.port),
		version1StartTicks, `"since":0`, version1Leader, string(identityJSON), version1Server, string(identityJSON))
	for _, name := range []string{"metro.json", "origin.json"} {
		record := replacer.Replace(string(s.readFile(version1ProjectDir + "/" + name)))
		require.NoError(s.env.T, os.WriteFile(filepath.Join(projectDir, name), []byte(record), 0o600))
	}
}

// relocateMachineStore replaces the root and port in machine.db. It bypasses package store, which would run the migrations.
func (s *restoredState) relocateMachineStore() {
	path := s.env.Home.Path("machine.db")
	require.NoError(s.env.T, os.WriteFile(path, s.readFile("home/machine.db"), 0o600))
	db, err := sql.Open("sqlite", path)
	require.NoError(s.env.T, err)
	defer db.Close()
	for _, statement := range []string{
		"UPDATE ports SET root = replace(root, ?1, ?2), port = ?3",
		"UPDATE bindings SET terms = replace(terms, ?1, ?2)",
		"UPDATE changes SET root = replace(root, ?1, ?2)",
	} {
		_, err := db.Exec(statement, version1Root, s.root, s.port)
		require.NoError(s.env.T, err)
	}
}
