package web

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/envlist"
)

// The emulated screen, which matches a common phone. The sizes are in CSS pixels.
const (
	screenWidth  = 390
	screenHeight = 844
	pixelRatio   = 2
)

const installHint = "install Chrome or Chromium, or set RNWS_CHROMIUM to its executable"

// findChromium returns the executable that environ specifies. Otherwise it tries cachedPath, then the standard names
// and locations.
func findChromium(environ []string, cachedPath string) (string, error) {
	for _, key := range []string{"RNWS_CHROMIUM", "CHROME_PATH"} {
		configuredName := envlist.Get(environ, key)
		if configuredName != "" {
			program := lookUpProgram(environ, configuredName)
			if program != "" {
				return program, nil
			}
			return "", devices.ErrToolMissing.New("%s is %q, which is not a program's name or full path", key, configuredName).WithNext("correct or unset %s", key)
		}
	}
	// Prefer Chrome: Ubuntu's Chromium is a snap, which cannot write to hidden directories.
	names := []string{cachedPath, "google-chrome", "google-chrome-stable", "chromium", "chromium-browser", "microsoft-edge"}
	for _, name := range append(names, listInstallPaths(environ)...) {
		program := lookUpProgram(environ, name)
		if program != "" {
			return program, nil
		}
	}
	return "", devices.ErrToolMissing.New("neither Chrome nor Chromium was found").WithNext(installHint)
}

func lookUpProgram(environ []string, name string) string {
	if !filepath.IsAbs(name) {
		return envlist.LookPath(environ, name)
	}
	program, _ := exec.LookPath(name) // empty if name is not an executable
	return program
}

func listInstallPaths(environ []string) (paths []string) {
	switch runtime.GOOS {
	case "darwin":
		for _, name := range []string{"Google Chrome", "Chromium", "Microsoft Edge"} {
			program := filepath.Join("/Applications", name+".app", "Contents", "MacOS", name)
			paths = append(paths, program, filepath.Join(envlist.Get(environ, "HOME"), program))
		}
	case "windows":
		for _, program := range []string{`Google\Chrome\Application\chrome.exe`, `Chromium\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`} {
			for _, key := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
				paths = append(paths, filepath.Join(envlist.Get(environ, key), program))
			}
		}
	default:
		paths = []string{"/opt/google/chrome/chrome"}
	}
	return paths
}

// prepareProfile prevents Chromium from storing logins and visited URLs, which may contain secrets. No flag does that
// without disabling the app's storage. So it creates a directory at the path of each such file, and a file at the path
// of each such directory; Chromium runs without them.
func prepareProfile(profileDir string) error {
	getPath := func(name string) string { return filepath.Join(profileDir, "Default", name) }
	var errs []error
	for _, name := range []string{"Web Data", "Web Data-journal", "Login Data-journal"} {
		errs = append(errs, os.RemoveAll(getPath(name))) // an earlier version of rnws left autofill enabled
	}
	for _, name := range []string{"History", "Favicons", "Login Data"} {
		errs = append(errs, os.RemoveAll(getPath(name)), os.MkdirAll(getPath(name), 0o700))
	}
	for _, name := range []string{"Sessions", "Sessions_Encrypted", "Cache"} {
		errs = append(errs, os.RemoveAll(getPath(name)), os.WriteFile(getPath(name), nil, 0o600))
	}
	return errors.Join(errs...)
}

// buildArguments emulates a phone through flags only, because CDP emulation ends with the session that requested it.
func buildArguments(profileDir string, isHeaded bool) []string {
	const blockedURL = "http://127.0.0.1:1/" // Chromium blocks connections to port 1
	args := []string{
		"--user-data-dir=" + profileDir,
		"--remote-debugging-port=0", // Chromium listens only on loopback
		"--app=data:text/html,",     // a window without a toolbar, which can be as narrow as a phone

		"--touch-events=enabled",
		"--blink-settings=maxTouchPoints=5,primaryPointerType=2,availablePointerTypes=2,primaryHoverType=1,availableHoverTypes=1",
		"--hide-scrollbars",

		// Disable prompts, and the throttling of background pages.
		"--no-first-run", "--no-default-browser-check", "--hide-crash-restore-bubble", "--disable-search-engine-choice-screen",
		"--noerrdialogs", "--password-store=basic", "--use-mock-keychain",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",

		// Disable the browser's own network traffic.
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions",
		"--disable-default-apps", "--disable-component-extensions-with-background-pages", "--disable-domain-reliability",
		"--disable-client-side-phishing-detection", "--disable-breakpad", "--no-pings",
		"--gaia-url=" + blockedURL, "--gcm-checkin-url=" + blockedURL, "--component-updater=url-source=" + blockedURL,
		"--disable-features=" + strings.Join([]string{
			"Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication", "NetworkTimeServiceQuerying",
			"BackForwardCache",             // the cache would keep the app alive after a relaunch
			"OverscrollHistoryNavigation",  // a horizontal swipe would go back or forward in the history
			"SendEmptyGestureScrollUpdate", // this feature defers the last touchmove of a swipe into the next swipe
		}, ","),
	}
	if isHeaded {
		args = append(args, "--window-size="+strconv.Itoa(screenWidth)+","+strconv.Itoa(screenHeight))
	} else {
		screenSize := strconv.Itoa(screenWidth*pixelRatio) + "x" + strconv.Itoa(screenHeight*pixelRatio)
		args = append(args, "--headless", "--kiosk", "--screen-info={"+screenSize+" devicePixelRatio="+strconv.Itoa(pixelRatio)+"}")
	}
	if os.Geteuid() == 0 { // Chromium does not start as root with its sandbox
		args = append(args, "--no-sandbox")
	}
	return args
}

// newChromiumCommand runs Chromium under a shell on Unix. Chromium overwrites its environment with its process title,
// which removes the token that identifies the process tree if the supervisor exits before it has recorded the leader.
func newChromiumCommand(program string, args []string) *exec.Cmd {
	if runtime.GOOS == "windows" {
		return exec.Command(program, args...)
	}
	return exec.Command("/bin/sh", append([]string{"-c", `"$0" "$@"; exit $?`, program}, args...)...)
}
