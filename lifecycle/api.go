// Package lifecycle implements the state machines of a project's Metro and services: start, readiness, restart after a
// crash, stop, and adoption by a later supervisor.
package lifecycle

import (
	"time"

	"rnws/lifecycle/cache"
	"rnws/lifecycle/tail"
)

// State is the lifecycle state of a project's Metro.
type State string

// Values of State.
const (
	StateStopped  State = "stopped"
	StateStarting State = "starting"
	StateReady    State = "ready"
	StateStopping State = "stopping"
	StateCrashed  State = "crashed"

	// StateSuspended is reported by a project whose Metro is stopped until the next request. Metro.Status never has it.
	StateSuspended State = "suspended"
)

// Owner identifies who started a Metro.
type Owner string

// Values of Owner.
const (
	OwnerRnws     Owner = "rnws"
	OwnerExternal Owner = "external"
)

// Status is a snapshot of the state of a project's Metro.
type Status struct {
	State        State
	Port         int
	PID          int // in StateReady, the listening process; 0 if unknown
	Owner        Owner
	Addr         string // host:port to dial
	Instance     string // identifies one Metro process; unchanged by adoption
	LAN          bool
	LANURL       string // empty if the host has no network address
	StopWhenIdle bool
	Since        time.Time // time of the transition to State
	Reason       string    // cause of the stop, crash or restart
	Restarts     int       // automatic restarts since the last explicit start
}

// These timeouts bound a Metro start and a package install.
const (
	DefaultTimeout = 2 * time.Minute
	InstallTimeout = 15 * time.Minute
)

// StartResult is the result of Up or Restart.
type StartResult struct {
	WasRunning   bool          // a Metro was running or starting before the call
	WasSuspended bool          // the start woke a suspended project, which also launches its apps again
	PortState    PortState     // state of the port before the call
	Cache        *cache.Result // nil unless the cache was empty and another worktree has the same app
}

// StopOptions configure how Metro is stopped.
type StopOptions struct {
	Kill    bool          // send only SIGKILL
	Timeout time.Duration // grace period after each catchable signal
}

// StopResult is the result of Down.
type StopResult struct {
	WasStopped bool
	Steps      []string
	Reason     string // set if WasStopped is false
}

// Recorder receives the output and the lifecycle events of a project's Metro.
type Recorder interface {
	tail.Sink
	// OnStatusChange is called after Status changes. It must not call any method of Metro except Status.
	OnStatusChange()
}
