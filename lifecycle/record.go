package lifecycle

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"rnws/lifecycle/ports"
	"rnws/locks"
	"rnws/workspace"
)

// ownershipRecord is the content of metro.json or service.json, from which the next supervisor adopts a process. It
// never contains the caller's environment.
type ownershipRecord struct {
	Root     string         `json:"root"`
	RootID   string         `json:"rootId"` // see getDirectoryID
	Kind     workspace.Kind `json:"kind"`
	Owner    Owner          `json:"owner"`
	Instance string         `json:"instance"`

	Claim        locks.Claim `json:"claim"`
	IsInstalling bool        `json:"installing"` // the tree is the package manager, not Metro
	Deadline     time.Time   `json:"deadline"`   // deadline of the readiness wait

	Port              int              `json:"port"`
	LAN               bool             `json:"lan"`
	WatchFolders      []string         `json:"watchFolders"` // both the configured and the requested directories
	StopWhenIdle      bool             `json:"stopWhenIdle"`
	RequestedOptions  requestedOptions `json:"asked"`
	PlaceholderDigest string           `json:"placeholders,omitempty"` // see workspace.Config.HashPlaceholderVariables

	ReadyTime time.Time      `json:"ready"` // zero until Metro is ready
	Addr      string         `json:"addr"`
	Server    locks.Identity `json:"server"` // the listening process

	Service serviceRecord `json:"service,omitzero"`
}

// requestedOptions are the explicit options that a restart reuses.
type requestedOptions struct {
	Port           int                      `json:"port"`
	WatchFolders   []string                 `json:"watchFolders"`
	PackageManager workspace.PackageManager `json:"packageManager"`
}

func getRecordPath(stateDir string) string { return filepath.Join(stateDir, "metro.json") }

// ReadRecordedRoot returns the project root in an ownership record in stateDir, of Metro or of a service, and whether
// such a record exists.
func ReadRecordedRoot(stateDir string) (root string, ok bool) {
	for _, path := range slices.AppendSeq([]string{getRecordPath(stateDir)}, maps.Values(listServiceRecords(stateDir))) {
		if record, err := locks.ReadRecord[ownershipRecord](path); err == nil && record.Root != "" {
			return record.Root, true
		}
	}
	return "", false
}

// isServerRunning reports whether the process of a ready Metro is still running.
func (r ownershipRecord) isServerRunning() bool {
	if r.Server.PID == 0 {
		return ports.FindListeningAddr(r.Port) != ""
	}
	return r.Server.IsAlive()
}

// updateRecord applies mutate to the ownership record and writes it to disk.
func (m *managedProcess) updateRecord(mutate func(*ownershipRecord)) error {
	m.recordFileMu.Lock()
	defer m.recordFileMu.Unlock()
	m.mu.Lock()
	mutate(&m.record)
	record := m.record
	m.mu.Unlock()

	if record.Instance == "" { // no process is owned
		return locks.RemoveFile(m.recordPath)
	}
	return locks.WriteRecord(m.recordPath, record)
}

// clearOwnership removes the process fields from the record, and retains the options.
func (m *managedProcess) clearOwnership() error {
	return m.updateRecord(func(record *ownershipRecord) {
		record.Instance = ""
		record.Claim = locks.Claim{}
		record.IsInstalling = false
		record.ReadyTime = time.Time{}
		record.Addr = ""
		record.Server = locks.Identity{}
	})
}

func (m *managedProcess) getRecord() ownershipRecord {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.record
}
