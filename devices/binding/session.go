package binding

import (
	"os"
	"path/filepath"

	"rnws/internal/op"
	"rnws/locks"
	"rnws/workspace"
)

// Session identifies a caller. Sessions separate cooperating tools; they are not a security boundary.
type Session struct {
	Key  string `json:"key"` // the identity: a worktree's path, or "named:" and the session's name
	Name string `json:"name"`

	Client     Client `json:"client,omitzero"`
	AtTerminal bool   `json:"atTerminal,omitempty"`
}

// Client identifies an MCP client by its server process and, if that process serves several clients, by its lease
// file.
type Client struct {
	locks.Identity
	Lease string `json:"lease,omitempty"`
}

func (c Client) isConnected() bool {
	if _, err := os.Stat(c.Lease); c.Lease != "" && err != nil {
		return false
	}
	return c.IsAlive()
}

// GetCallerSession returns the session of a caller that acts on project.
func GetCallerSession(caller op.Caller, project workspace.Project) Session {
	session := NewProjectSession(project)
	if caller.Session != "" {
		session = NewNamedSession(caller.Session)
	} else if caller.Dir != project.Root && caller.Dir != project.Worktree { // this check avoids a file system lookup for most calls
		worktree := workspace.FindLinkedWorktree(caller.Dir)
		if worktree != "" && worktree != project.Worktree {
			session = Session{Key: worktree, Name: filepath.Base(worktree)}
		}
	}
	identity := locks.Identity{PID: caller.Client.PID, StartTime: caller.Client.StartTime}
	session.Client = Client{Identity: identity, Lease: caller.Lease}
	session.AtTerminal = caller.IsAtTerminal
	return session
}

// NewProjectSession returns the default session of the worktree that contains project.
func NewProjectSession(project workspace.Project) Session {
	return Session{Key: project.Worktree, Name: project.FullName()}
}

// NewNamedSession returns the session that --session selects.
func NewNamedSession(name string) Session { return Session{Key: "named:" + name, Name: name} }

func (s Session) hasClient() bool { return s.Client != Client{} }
