package lifecycle

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"time"
	"unicode"

	"rnws/internal/apierror"
	"rnws/lifecycle/metro"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
)

// PortState classifies the owner of a project's port, combined with its ownership record, at the time of a start.
type PortState string

// Values of PortState.
const (
	PortFree                   PortState = "free"
	PortOwnedRunning           PortState = "ours_running"
	PortOwnedOtherPort         PortState = "ours_other_port"
	PortExternalSameProject    PortState = "external_metro_same_project"
	PortExternalOtherProject   PortState = "external_metro_other_project"
	PortExternalUnknownProject PortState = "external_metro_unknown_project"
	PortTakenNotMetro          PortState = "port_taken_not_metro"
	PortStaleLockFree          PortState = "stale_lock_port_free"
	PortStaleLockExternal      PortState = "stale_lock_external_metro"
)

// externalProbeTimeout is the timeout of a /status request to a server that rnws did not start.
const externalProbeTimeout = time.Second

// portOwner is a listener together with the result of its /status probe.
type portOwner struct {
	ports.Listener
	addr    string
	isMetro bool
	root    string // the project root that the Metro serves; "" if unknown
}

// probeStatus requests /status from the listener at addr. It returns an error if there is no response.
func probeStatus(ctx context.Context, listener ports.Listener, addr, root string) (portOwner, error) {
	owner := portOwner{Listener: listener, addr: addr}
	client := metro.Client{Addr: addr}
	status, err := client.FetchStatus(ctx)
	if err != nil {
		return owner, err
	}
	// The project root header can be truncated or absent, so a compatible working directory takes precedence.
	owner.root = status.DecodeRoot()
	cwd := process.GetWorkingDir(ctx, listener.PID)
	if cwd != "" && status.MatchesDirectory(cwd) || cwd == root+deletedSuffix {
		owner.root = cwd
	}
	if isSameDirectory(owner.root, root) {
		owner.root = root
	}
	// Some CLIs respond to /status with 500 when the path is not a valid header value. Any other server that responds
	// with 500 counts as Metro only if it serves the inspector's /json/list.
	owner.isMetro = status.IsRunning || status.Code == http.StatusInternalServerError &&
		(owner.root == root && strings.ContainsFunc(root, func(r rune) bool { return r > unicode.MaxASCII }) || hasInspector(ctx, client))
	return owner, nil
}

func hasInspector(ctx context.Context, client metro.Client) bool {
	response, err := client.Do(ctx, http.MethodGet, "/json/list", nil, nil)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	firstByte, _ := io.ReadAll(io.LimitReader(response.Body, 1))
	return response.StatusCode == http.StatusOK && string(firstByte) == "["
}

// isSameDirectory reports whether both paths refer to one directory, regardless of symlinks and letter case.
func isSameDirectory(pathA, pathB string) bool {
	infoA, errA := os.Stat(pathA)
	infoB, errB := os.Stat(pathB)
	return pathA == pathB || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// findPortOwner identifies the process that listens on port.
func findPortOwner(ctx context.Context, port int, root string) portOwner {
	listener, _ := ports.FindListener(ports.ListListeners(ctx, 0), port)
	ctx, cancel := context.WithTimeout(ctx, externalProbeTimeout)
	defer cancel()
	owner, _ := probeStatus(ctx, listener, ports.FindListeningAddr(port), root) // a listener that does not respond is not Metro
	return owner
}

func (o portOwner) getPortState(root string) PortState {
	switch {
	case !o.isMetro:
		return PortTakenNotMetro
	case o.root == root:
		return PortExternalSameProject
	case o.root == "":
		return PortExternalUnknownProject
	default:
		return PortExternalOtherProject
	}
}

// newConflictError returns the error for a port that the project at root cannot use because o listens on it.
func (o portOwner) newConflictError(root string) *apierror.Error {
	description := "the Metro of " + o.root
	switch {
	case !o.isMetro:
		description = "a program that is not Metro"
	case o.root == "":
		description = "a Metro that does not report its project root"
	}
	err := ports.ErrPortInUse.New("port %d is held by %s (%s)", o.Port, description, o.Listener).
		WithDetail("state", o.getPortState(root)).WithDetail("port", o.Port).WithNext("choose another port: rnws up --port PORT")
	if o.PID != 0 {
		err = err.WithDetail("pid", o.PID)
	}
	return err
}
