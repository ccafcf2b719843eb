// Package process runs child processes as owned process trees with their output in files, and inspects other processes.
package process

import (
	"fmt"

	"rnws/lifecycle/tail"
	"rnws/locks"
)

// Child is an owned process tree together with the follower of its output files.
type Child struct {
	Tree   *locks.Tree
	Output *tail.Follower
}

// DescribeExit returns the leader's exit status as a message suffix such as " (exit status 1)", or "" if it is
// unknown.
func (c *Child) DescribeExit() string {
	state := c.Tree.ExitState()
	if state != nil {
		return fmt.Sprintf(" (%s)", state)
	}
	return ""
}

// NewChild starts to follow the output files of tree in dir. instance prefixes the keys of the cursors in sink.
func NewChild(tree *locks.Tree, dir, instance string, sink tail.Sink) *Child {
	return &Child{tree, tail.Follow(dir, instance, sink)}
}

// HasFailed reports whether the leader is known to have failed. Call it only after the leader has exited.
func (c *Child) HasFailed() bool {
	exited := c.Tree.Exited()
	if exited == nil {
		return false
	}
	<-exited
	return !c.Tree.ExitState().Success()
}

// HasTerminated reports whether no member is left.
func (c *Child) HasTerminated() bool {
	members, err := c.Tree.ListMembers()
	return err == nil && len(members) == 0
}
