package locks

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/test/await"
	"rnws/test/require"
)

func TestLockIsExclusive(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	for range 2 {
		lock, err := TryLock(path)
		require.NoError(t, err)
		if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
			t.Fatalf("second TryLock() error = %v, expected ErrLocked", err)
		}
		require.NoError(t, lock.Unlock())
	}
}

func TestReadRecordReturnsValueOrError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "record.json")
	if _, err := ReadRecord[Identity](path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("ReadRecord(missing file) error = %v, expected fs.ErrNotExist", err)
	}
	require.NoError(t, WriteRecord(path, Identity{7, "then"}))
	if got, err := ReadRecord[Identity](path); err != nil || got != (Identity{7, "then"}) {
		t.Fatalf("ReadRecord() = %v, %v; expected the written identity", got, err)
	}
	require.NoError(t, os.WriteFile(path, []byte(`{"pid":`), 0o600))
	if _, err := ReadRecord[Identity](path); err == nil || !strings.Contains(err.Error(), path) {
		t.Fatalf("ReadRecord(corrupt file) error = %v, expected an error that contains the path", err)
	}
}

const idleScript = "setTimeout(() => {}, 60_000)"

func TestIdentityDetectsPIDReuseAndExit(t *testing.T) {
	cmd := exec.Command("node", "-e", idleScript)
	require.NoError(t, cmd.Start())
	defer cmd.Wait() //nolint:errcheck // the error reports the kill
	identity, err := Identify(cmd.Process.Pid)
	require.NoError(t, err)

	earlierIdentity := Identity{identity.PID, identity.StartTime + "0"}
	require.NoError(t, Adopt(Claim{Leader: earlierIdentity}, earlierIdentity).Stop(StopOptions{Kill: true}))
	require.NoError(t, earlierIdentity.sendSignal(os.Kill))
	if earlierIdentity.IsAlive() || !identity.IsAlive() {
		t.Errorf("IsAlive() = %t for the earlier identity and %t for the current identity of one PID, expected false and true", earlierIdentity.IsAlive(), identity.IsAlive())
	}
	require.NoError(t, identity.sendSignal(os.Kill))
	await.Until(t, "the unreaped process is not alive", func() (Identity, bool) { return identity, !identity.IsAlive() })
}

func TestInitialClaimFindsDetachedChild(t *testing.T) {
	dir := t.TempDir()
	var claims []Claim
	spec := Spec{Stdout: filepath.Join(dir, "out"), Stderr: filepath.Join(dir, "err"), SaveClaim: func(claim Claim) error {
		claims = append(claims, claim)
		return nil
	}}
	tree, err := Spawn(exec.Command("node", "-e", `
		const child = require('node:child_process').spawn('node', ['-e', '`+idleScript+`'], { detached: true, stdio: 'ignore' });
		child.unref();
		process.stdout.write(String(child.pid));`), spec)
	require.NoError(t, err)
	<-tree.Exited()
	output, err := os.ReadFile(spec.Stdout)
	require.NoError(t, err)

	adoptedTree := Adopt(claims[0])
	members, err := adoptedTree.ListMembers()
	require.NoError(t, err)
	if claims[0].Leader.PID != 0 || !tree.ExitState().Success() || len(members) != 1 || strconv.Itoa(members[0].PID) != string(output) {
		t.Fatalf("members of claim %+v = %v, expected pid %s", claims[0], members, output)
	}
	require.NoError(t, adoptedTree.Stop(StopOptions{}))
	if members[0].IsAlive() {
		t.Errorf("member %+v is running after Stop, expected it to have exited", members[0])
	}
}

func TestSpawnFailsIfRecordFails(t *testing.T) {
	recordErr := errors.New("the disk is full")
	cmd := exec.Command("node", "-e", idleScript)
	outputPath := filepath.Join(t.TempDir(), "out")
	if _, err := Spawn(cmd, Spec{Stdout: outputPath, Stderr: outputPath, SaveClaim: func(Claim) error { return recordErr }}); !errors.Is(err, recordErr) || cmd.Process != nil {
		t.Fatalf("Spawn() error = %v, process = %v; expected the Record error and no process", err, cmd.Process)
	}
}

// The model forks processes from an unrelated process (PID 2) and from a tree's leader (PID 3).
func TestSelectMembersExcludesUnrelatedProcesses(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := []Process{{Identity: Identity{PID: 2}, sessionID: 2}, {Identity: Identity{PID: 3}, sessionID: 3}}
		isMember := map[int]bool{3: true}
		hasToken := map[int]bool{3: true}
		for pid := range rapid.IntRange(0, 20).Draw(t, "forks") {
			parent := rapid.SampledFrom(table).Draw(t, "parent")
			child := Process{Identity: Identity{PID: pid + 4}, parentPID: parent.PID, sessionID: parent.sessionID, startTicks: int64(pid)}
			if rapid.Bool().Draw(t, "leaves the session") {
				child.sessionID = child.PID
			}
			if rapid.Bool().Draw(t, "is orphaned") {
				child.parentPID = 1
			}
			if isMember[parent.PID] {
				isMember[child.PID] = true
				hasToken[child.PID] = child.parentPID == 1 && child.sessionID == child.PID // only the token identifies it as a member
			}
			table = append(table, child)
		}
		got := listPIDs(selectMembers(table, func(process Process) bool { return hasToken[process.PID] }, func(Process) bool { return false }))
		expected := slices.Sorted(maps.Keys(isMember))
		if !slices.Equal(got, expected) {
			t.Fatalf("member PIDs = %v, expected %v", got, expected)
		}
	})
}

func TestSelectMembersExcludesSharedProgramsAndDescendants(t *testing.T) {
	table := []Process{
		{Identity{PID: 3}, "node", 1, 3, 5, false},
		{Identity{PID: 4}, "editor", 3, 4, 6, false},
		{Identity{PID: 5}, "terminal", 4, 5, 7, false},
		{Identity{PID: 6}, "orphan", 1, 4, 8, false},
		{Identity{PID: 7}, "editor", 3, 3, 9, false},
		{Identity{PID: 8}, "worker", 3, 3, 9, false},
		{Identity{PID: 9}, "older than its parent", 8, 0, 1, false},
	}
	got := listPIDs(selectMembers(table, func(process Process) bool { return process.PID < 7 }, func(process Process) bool { return process.Name == "editor" }))
	if !slices.Equal(got, []int{3, 8}) {
		t.Errorf("member PIDs = %v, expected [3 8]", got)
	}
}

func listPIDs(members []Process) (pids []int) {
	for _, process := range members {
		pids = append(pids, process.PID)
	}
	return pids
}
