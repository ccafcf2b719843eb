package web

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/syncutil"
	"rnws/locks"
)

// browserSession is the driver's CDP connection to a browser.
type browserSession struct {
	conn         *cdp.Conn
	baseURL      string
	pageTargetID string
	pid          int
	pageClosed   chan struct{}

	appPort atomic.Int32    // Metro's port
	appTab  *tab            // the tab that shows the app
	changed syncutil.Signal // broadcast when a tab's state or the list of popups changes

	emulation *emulationSession // guarded by the browser's mu

	popupsMu sync.Mutex
	popups   []*tab // oldest first
}

// getPortFilePath returns the file to which Chromium writes its debugging port and, on the next line, a URL path that
// is unique to each start. The path prevents a connection to another program that has reused the port.
func getPortFilePath(profileDir string) string {
	return filepath.Join(profileDir, "DevToolsActivePort")
}

// connectBrowser opens a session for the page with targetID, or for the first page if targetID is empty.
func connectBrowser(ctx context.Context, profileDir, targetID string, appPort int) (*browserSession, error) {
	portFileContent, err := os.ReadFile(getPortFilePath(profileDir))
	if err != nil {
		return nil, err
	}
	port, path, _ := strings.Cut(string(portFileContent), "\n")
	s := &browserSession{baseURL: "ws://127.0.0.1:" + port, pageTargetID: targetID, pageClosed: make(chan struct{})}
	s.appPort.Store(int32(appPort))
	var (
		mu             sync.Mutex // guards pageTargetID and isPageFound until connectBrowser returns
		markPageClosed = sync.OnceFunc(func() { close(s.pageClosed) })
	)
	isPageFound := false
	s.conn, err = dialCDP(ctx, s.baseURL+path, func(method string, params json.RawMessage) {
		var event struct {
			TargetID   string
			TargetInfo struct{ TargetID, OpenerID string }
		}
		_ = json.Unmarshal(params, &event) // an invalid event has no target ID
		mu.Lock()
		defer mu.Unlock()
		switch method {
		case "Target.targetCreated":
			if s.pageTargetID == "" {
				s.pageTargetID = event.TargetInfo.TargetID
			}
			if event.TargetInfo.OpenerID != "" {
				s.addPopup(event.TargetInfo.TargetID)
			}
			isPageFound = isPageFound || s.pageTargetID == event.TargetInfo.TargetID
		case "Target.targetDestroyed", "Target.targetCrashed":
			if event.TargetID == s.pageTargetID {
				markPageClosed()
			}
			s.removePopup(event.TargetID)
		}
	})
	if err != nil {
		return nil, err
	}
	// Chromium reports the existing pages before it replies.
	err = s.conn.Call(ctx, "Target.setDiscoverTargets", cdp.Params{"discover": true, "filter": []cdp.Params{{"type": "page"}}}, nil)
	mu.Lock()
	if err == nil && !isPageFound {
		err = errors.New("the page is not open")
	}
	mu.Unlock()
	if err == nil {
		s.pid, err = s.getBrowserPID(ctx)
	}
	if err == nil {
		s.appTab = newTab(s, s.pageTargetID, false)
		_, err = s.appTab.connect(ctx)
	}
	if err != nil {
		s.conn.Close()
		return nil, err
	}
	return s, nil
}

const maxMessageBytes = 64 << 20 // screenshots and trees are large

func dialCDP(ctx context.Context, address string, onEvent func(string, json.RawMessage)) (*cdp.Conn, error) {
	socket, _, err := websocket.Dial(ctx, address, nil)
	if err != nil {
		return nil, err
	}
	socket.SetReadLimit(maxMessageBytes)
	return cdp.Open(socket, onEvent), nil
}

func (s *browserSession) getBrowserPID(ctx context.Context) (int, error) {
	pids, err := s.listPIDs(ctx, "browser")
	return cmp.Or(pids...), err
}

type processInfo struct {
	Type    string
	ID      int
	CPUTime float64 // in seconds
}

func (s *browserSession) listProcesses(ctx context.Context, processType string) ([]processInfo, error) {
	var result struct{ ProcessInfo []processInfo }
	err := s.conn.Call(ctx, "SystemInfo.getProcessInfo", nil, &result)
	return slices.DeleteFunc(result.ProcessInfo, func(process processInfo) bool { return process.Type != processType }), err
}

func (s *browserSession) listPIDs(ctx context.Context, processType string) (pids []int, err error) {
	processes, err := s.listProcesses(ctx, processType)
	for _, process := range processes {
		pids = append(pids, process.ID)
	}
	return pids, err
}

func (s *browserSession) getRendererCPUTime() (total time.Duration, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
	defer cancel()
	renderers, err := s.listProcesses(ctx, "renderer")
	for _, renderer := range renderers {
		total += time.Duration(renderer.CPUTime * float64(time.Second))
	}
	return total, err
}

func (s *browserSession) getPageSocketURL() string { return s.appTab.getSocketURL() }

// fitWindow enlarges the window by the height of its title bar. If the browser or the window manager rejects that, the
// page is shorter than screenHeight.
func (s *browserSession) fitWindow(ctx context.Context) {
	var window struct{ WindowID int }
	if s.conn.Call(ctx, "Browser.getWindowForTarget", cdp.Params{"targetId": s.pageTargetID}, &window) == nil {
		_ = s.conn.Call(ctx, "Browser.setContentsSize", cdp.Params{"windowId": window.WindowID, "width": screenWidth, "height": screenHeight}, nil)
	}
}

// setPermissions applies settings for the lifetime of this session.
func (s *browserSession) setPermissions(ctx context.Context, port int, settings map[string]string) error {
	for name, setting := range settings {
		for _, appOrigin := range devices.GetAppOrigins(port) {
			params := cdp.Params{"permission": cdp.Params{"name": name}, "setting": setting, "origin": appOrigin}
			if err := s.conn.Call(ctx, "Browser.setPermission", params, nil); err != nil {
				return devices.ErrCommand.New("the browser rejected the permission %q: %w", name, err).
					WithNext("use a name from the Permissions API, such as geolocation, camera, microphone or notifications")
			}
		}
	}
	return nil
}

// closeBrowser requests a graceful exit, so that the browser saves its profile. A signal to all its processes would
// prevent that.
func (s *browserSession) closeBrowser(leader locks.Identity) {
	ctx, cancel := context.WithTimeout(context.Background(), responseTimeout)
	defer cancel()
	_ = s.conn.Call(ctx, "Browser.close", nil, nil) // the browser may exit before it replies
	for leader.IsAlive() && ctx.Err() == nil {
		time.Sleep(pollInterval)
	}
	s.conn.Close()
}
