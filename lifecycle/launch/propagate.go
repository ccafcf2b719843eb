package launch

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"

	"rnws/lifecycle/preload"
	"rnws/lifecycle/process"
	"rnws/locks"
)

// propagation is the Propagation type of preload/environment.cjs. It is written to disk,
// so it must contain no value from the caller's environment.
type propagation struct {
	NodeOption    string            `json:"nodeOption"`
	ShimDirectory string            `json:"shimDirectory"`
	RecordFile    string            `json:"recordFile"`
	Variables     map[string]string `json:"variables"`
}

// propagatePreload writes the files that let the preload load in Metro behind a wrapper that filters or replaces the
// environment. It returns env with the shim directory on its PATH. rnwsVariables are the variables that rnws sets.
func (p *Plan) propagatePreload(stateDir, recordPath string, env process.Environment, rnwsVariables map[string]string, settings preloadSettings) (process.Environment, error) {
	directory := filepath.Join(stateDir, "preload")
	content := propagation{NodeOption: preload.GetNodeOption(stateDir), RecordFile: recordPath, Variables: maps.Clone(rnwsVariables)}

	// NODE_OPTIONS and OriginalVariables contain the caller's values.
	delete(content.Variables, "NODE_OPTIONS")
	settings.OriginalVariables = nil
	encodedSettings, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	content.Variables[settingsVariable] = string(encodedSettings)
	socket := env.Get("WATCHMAN_SOCK")
	if socket != p.Env.Get("WATCHMAN_SOCK") {
		content.Variables["WATCHMAN_SOCK"] = socket
	}

	// Bun substitutes itself for Node only if PATH has no node, so no shim is written in that case.
	if _, err := env.LookPath("node"); err == nil && p.getStartScript() != "" {
		if content.ShimDirectory, err = writeShims(filepath.Join(directory, "bin"), content.NodeOption); err != nil {
			return nil, err
		}
	}
	if content.ShimDirectory != "" {
		env = env.PrependPath(content.ShimDirectory)
	}
	if err := locks.RemoveFile(filepath.Join(directory, "metro.started")); err != nil { // written by preload/start.cjs
		return nil, err
	}
	data, _ := json.Marshal(content) // a struct of strings always marshals
	return env, os.WriteFile(filepath.Join(directory, "propagation.json"), data, 0o600)
}
