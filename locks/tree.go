package locks

import (
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"sync"
)

// TokenVariable is the environment variable that passes a tree's token to its members.
const TokenVariable = "RNWS_TREE"

// Claim contains what a later process needs to find a tree's members and verify that rnws owns them.
type Claim struct {
	Token          string   `json:"token"`
	Leader         Identity `json:"leader"` // zero until the leader has started
	MinStartTicks  int64    `json:"since"`  // lower bound of the members' start times, in OS-specific units
	SharedPrograms []string `json:"shared"` // see Spec.SharedPrograms

	Ancestors []Identity `json:"ancestors,omitempty"` // the leader's ancestors; orphans of the tree may be reparented to them
}

// Spec configures Spawn.
type Spec struct {
	// Stdout and Stderr are paths of files, which are truncated and opened for appending. A pipe would break when the
	// owner exits.
	Stdout, Stderr string

	// SharedPrograms are path.Match patterns, in lower case and without ".exe", of programs that other clients also
	// use. They and their descendants are not members.
	SharedPrograms []string

	// SaveClaim stores the claim durably. It is called before the command starts, so that the owner can crash at any
	// point, and again when the leader is known.
	SaveClaim func(Claim) error
}

// Tree is a process and all its descendants, including those that were reparented or changed session.
type Tree struct {
	claim     Claim
	exited    chan struct{}
	exitState *os.ProcessState // set before exited is closed

	mu           sync.Mutex
	knownMembers map[Identity]bool // result of the last scan
}

// Spawn starts cmd as the leader of a tree that outlives this process.
func Spawn(cmd *exec.Cmd, spec Spec) (*Tree, error) {
	stdout, err := createOutputFile(spec.Stdout)
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := createOutputFile(spec.Stderr)
	if err != nil {
		return nil, err
	}
	defer stderr.Close()

	self, _ := inspectProcess(os.Getpid())
	tree := Adopt(Claim{Token: rand.Text(), MinStartTicks: self.startTicks, SharedPrograms: spec.SharedPrograms, Ancestors: listAncestors()})
	if err := spec.SaveClaim(tree.claim); err != nil {
		return nil, err
	}
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	cmd.Env = append(cmd.Environ(), TokenVariable+"="+tree.claim.Token)
	if err := startInNewGroup(cmd, tree.claim.Token); err != nil {
		return nil, err
	}
	// The PID cannot be reused before Wait reaps it, but the process may already have exited.
	if leader, ok := inspectProcess(cmd.Process.Pid); ok {
		tree.claim.Leader = leader.Identity
		tree.claim.MinStartTicks = leader.startTicks
	}
	tree.exited = make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the exit status
		tree.exitState = cmd.ProcessState
		// The session ID equals the leader's PID, so it identifies members only now, before that PID can be reused. A
		// later scan reports any error.
		_, _ = tree.scanMembers(cmd.Process.Pid)
		close(tree.exited)
	}()
	if err := spec.SaveClaim(tree.claim); err != nil {
		return nil, errors.Join(err, tree.Stop(StopOptions{Kill: true}))
	}
	return tree, nil
}

func createOutputFile(path string) (*os.File, error) {
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
}

// Adopt returns the Tree for a recorded claim, with additional known members. The tree may be empty.
func Adopt(claim Claim, members ...Identity) *Tree {
	tree := &Tree{claim: claim, knownMembers: map[Identity]bool{}}
	for _, identity := range members {
		tree.knownMembers[identity] = true
	}
	return tree
}

// Exited returns a channel that is closed when the leader exits; other members may still run. For an adopted tree the
// channel is nil, because only the parent can wait for a process.
func (t *Tree) Exited() <-chan struct{} { return t.exited }

// ExitState returns the leader's exit status, or nil if it is unknown.
func (t *Tree) ExitState() *os.ProcessState {
	select {
	case <-t.exited:
		return t.exitState
	default:
		return nil
	}
}
