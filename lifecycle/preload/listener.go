package preload

import (
	"path/filepath"

	"rnws/locks"
)

// GetHandoverPath returns the file from which listen.cjs reads the offer of a held port.
func GetHandoverPath(stateDir string) string {
	return filepath.Join(stateDir, "preload", "handover.json")
}

// ListenerState is what listen.cjs reports about Metro's HTTP server.
type ListenerState struct {
	PID                int `json:"pid"`
	RefreshClientCount int `json:"refreshClientCount"` // the open Fast Refresh sockets; each running app has one
}

// ReadListenerState returns the state that the Metro process pid has reported. ok is false if that process does not
// listen through the preload.
func ReadListenerState(stateDir string, pid int) (state ListenerState, ok bool) {
	state, err := locks.ReadRecord[ListenerState](filepath.Join(stateDir, "preload", "listener.json"))
	if err != nil || state.PID != pid {
		return ListenerState{}, false
	}
	return state, true
}
