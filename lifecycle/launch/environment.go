package launch

import (
	"context"
	"encoding/json"
	"maps"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/lifecycle/cache"
	"rnws/lifecycle/preload"
	"rnws/lifecycle/process"
	"rnws/locks"
)

// preloadSettings is the Settings type of preload/index.cjs.
type preloadSettings struct {
	Port              int               `json:"port"`
	LAN               bool              `json:"lan"`
	ResetCache        bool              `json:"resetCache"`
	WatchFolders      []string          `json:"watchFolders,omitempty"`
	WatchMarkerPath   string            `json:"watching"`
	PlatformPath      string            `json:"platform"`
	CacheHookPath     string            `json:"cacheHook"`
	PreludePath       string            `json:"prelude"`
	SharedPrograms    []string          `json:"shared"`
	OriginalVariables map[string]string `json:"restore"`

	PlaceholderVariables []string `json:"placeholderVariables,omitempty"`
}

const settingsVariable = "RNWS_METRO"

// PrepareEnvironment writes the preload's files to stateDir and returns the environment of the start command.
// recordPath is the ownership record, from which the preload recovers the tree token.
func (p *Plan) PrepareEnvironment(ctx context.Context, stateDir, recordPath string, port int, lan bool) (process.Environment, error) {
	if err := preload.WriteModules(stateDir); err != nil {
		return nil, err
	}
	if err := locks.RemoveFile(preload.GetWatchMarkerPath(stateDir)); err != nil {
		return nil, err
	}

	rnwsVariables := map[string]string{
		"NODE_OPTIONS":   strings.TrimSpace(p.Env.Get("NODE_OPTIONS") + " " + preload.GetNodeOption(stateDir)),
		"RCT_METRO_PORT": strconv.Itoa(port),
		"TMPDIR":         GetTempDir(stateDir),

		// Expo 59 would attach a debugger to each app to print its console output. That debugger can crash Hermes, and
		// its lines are indistinguishable from Metro's own output.
		"EXPO_UNSTABLE_CDP_LOGS": "0",
	}
	if runtime.GOOS == "windows" {
		rnwsVariables["TEMP"] = rnwsVariables["TMPDIR"]
		rnwsVariables["TMP"] = rnwsVariables["TMPDIR"]
	}
	if !lan {
		rnwsVariables["EXPO_UNSTABLE_BONJOUR"] = "0"
	}
	env := setWatchmanSocket(ctx, p.Env)
	originalVariables := map[string]string{locks.TokenVariable: "", settingsVariable: ""}
	for key, value := range rnwsVariables {
		env = env.Set(key, value)
		originalVariables[key] = p.Env.Get(key)
	}
	settings := preloadSettings{
		Port:              port,
		LAN:               lan,
		ResetCache:        p.ResetCache,
		WatchFolders:      p.AllWatchFolders,
		WatchMarkerPath:   preload.GetWatchMarkerPath(stateDir),
		PlatformPath:      preload.GetPlatformPath(stateDir),
		CacheHookPath:     cache.GetHookPath(GetTempDir(stateDir)),
		PreludePath:       preload.GetPreludePath(stateDir),
		SharedPrograms:    process.ListSharedPrograms(p.Env),
		OriginalVariables: originalVariables,

		PlaceholderVariables: slices.Sorted(maps.Keys(p.Project.Config.EnvTemplates)),
	}
	encodedSettings, err := json.Marshal(settings)
	if err != nil {
		return nil, err
	}
	return p.propagatePreload(stateDir, recordPath, env.Set(settingsVariable, string(encodedSettings)), rnwsVariables, settings)
}

// setWatchmanSocket points WATCHMAN_SOCK at the user's Watchman. The default socket path depends on TMPDIR, so each
// project would otherwise start its own Watchman.
func setWatchmanSocket(ctx context.Context, env process.Environment) process.Environment {
	path, err := env.LookPath("watchman")
	if err != nil || env.Get("WATCHMAN_SOCK") != "" {
		return env
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "--no-pretty", "get-sockname")
	cmd.Env = env
	cmd.WaitDelay = time.Second
	output, _ := cmd.Output()
	var response struct{ Sockname string }
	if json.Unmarshal(output, &response) != nil || response.Sockname == "" {
		return env // Metro falls back to its own watcher
	}
	return env.Set("WATCHMAN_SOCK", response.Sockname)
}
