package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/envlist"
	"rnws/internal/idbclient"
	"rnws/internal/op"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
)

// A Tool is an optional program that some commands need.
type Tool struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Path      string `json:"path,omitempty"`
	Problem   string `json:"problem,omitempty"` // why the program at Path cannot be used
}

// hostEnvironment is the caller's environment variables, used to find and run programs. With --bundle, doctor runs in
// the supervisor, whose environment differs.
type hostEnvironment []string

func getHostEnvironment(caller op.Caller) hostEnvironment {
	if caller.Environ == nil { // doctor is running in the caller's process
		return os.Environ()
	}
	return caller.Environ
}

func (h hostEnvironment) getVariable(key string) string { return envlist.Get(h, key) }

func (h hostEnvironment) findTools(ctx context.Context) []Tool {
	homeDir, _ := os.UserHomeDir() // on error, the SDK directories under it are not found
	adbCandidates := []string{"adb"}
	for _, sdkDir := range []string{
		h.getVariable("ANDROID_HOME"), h.getVariable("ANDROID_SDK_ROOT"), filepath.Join(homeDir, "Android", "Sdk"),
		filepath.Join(homeDir, "Library", "Android", "sdk"), filepath.Join(h.getVariable("LOCALAPPDATA"), "Android", "Sdk"),
	} {
		if filepath.IsAbs(sdkDir) {
			adbCandidates = append(adbCandidates, filepath.Join(sdkDir, "platform-tools", "adb"))
		}
	}
	// xcrun and xcodebuild exist on every Mac, but only Xcode installs simctl.
	developerDir, _ := h.runProgram(ctx, "", 5*time.Second, "xcode-select", "--print-path")
	return []Tool{
		h.findTool("adb", adbCandidates...),
		h.findTool("Xcode", developerDir+"/usr/bin/simctl"),
		h.findIDB(ctx),
		h.findTool("Chromium", h.getVariable("RNWS_CHROMIUM"), h.getVariable("CHROME_PATH"),
			"google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge",
			"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium",
			`C:\Program Files\Google\Chrome\Application\chrome.exe`),
		h.findTool("tesseract", "tesseract"),
	}
}

func (h hostEnvironment) findIDB(ctx context.Context) Tool {
	client, err := idbclient.Find(h)
	if err != nil {
		return Tool{Name: "idb"}
	}
	if err := client.CheckVersion(ctx); err != nil {
		return Tool{Name: "idb", Path: client.Path, Problem: err.Error() + "; to replace it: " + idbclient.InstallCommand}
	}
	return Tool{Name: "idb", Available: true, Path: client.Path}
}

func (h hostEnvironment) findTool(name string, candidates ...string) Tool {
	for _, program := range candidates {
		if path := envlist.LookPath(h, program); path != "" {
			return Tool{Name: name, Available: true, Path: path}
		}
	}
	return Tool{Name: name}
}

// getNodeVersion runs node in dir, because version managers select the version by directory. It returns "" on failure.
func (h hostEnvironment) getNodeVersion(ctx context.Context, dir string) string {
	output, err := h.runProgram(ctx, dir, 10*time.Second, "node", "--version")
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(output[strings.LastIndex(output, "\n")+1:], "v") // a version manager's shim may print lines before the version
}

// runWhy runs the package manager's why command for React and for each duplicate, and returns the output.
func (h hostEnvironment) runWhy(ctx context.Context, project workspace.Project, groups [][]*importgraph.Package) string {
	const maxOutputBytes = 16 << 10
	names := []string{"react"}
	for _, group := range groups {
		if name := getPackageName(group); len(group) > 1 && name != "react" && isPackageName(name) {
			names = append(names, name)
		}
	}
	var sections []string
	for _, name := range names {
		args := []string{"why", name}
		if project.PackageManager == workspace.PNPM {
			args = append(args, "--recursive")
		}
		output, err := h.runProgram(ctx, project.InstallRoot, time.Minute, string(project.PackageManager), args...)
		if len(output) > maxOutputBytes {
			output = strings.ToValidUTF8(output[:maxOutputBytes], "") + "\n(truncated; run the command for the full output)"
		}
		if err != nil {
			output = strings.TrimSpace(fmt.Sprintf("%s\n(failed: %v)", output, err))
		}
		sections = append(sections, fmt.Sprintf("$ %s %s\n%s", project.PackageManager, strings.Join(args, " "), output))
	}
	return strings.Join(sections, "\n")
}

// isPackageName validates a name from a manifest, so that it cannot be parsed as a flag, or as a command where the
// package manager is a batch file.
func isPackageName(name string) bool {
	return !strings.HasPrefix(name, "-") && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789@/._-") == ""
}

func (h hostEnvironment) runProgram(ctx context.Context, dir string, timeout time.Duration, program string, args ...string) (string, error) {
	path := envlist.LookPath(h, program)
	if path == "" {
		return "", fmt.Errorf("%s is not on the PATH", program)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = dir
	cmd.WaitDelay = time.Second
	cmd.Env = append(slices.Clone(h), "NO_COLOR=1", "COREPACK_ENABLE_NETWORK=0", "COREPACK_ENABLE_AUTO_PIN=0", "npm_config_update_notifier=false")
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}
