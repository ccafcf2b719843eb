package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
)

func (s *service) waitUntilReady(ctx context.Context) error {
	record := s.getRecord()
	child := s.child
	owner, err := s.pollUntilReady(ctx, record, readinessCheck{
		probe: s.probeReadiness, newTimeoutError: s.newTimeoutError,
		isPortOptional: record.Service.ReadyCommand != "", allowsDetach: record.Service.StopCommand != "",
	})
	if err == nil {
		err = s.setReady(s.selectServer(owner, record))
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	if errors.Is(err, ports.ErrPortInUse) {
		err = s.newPortConflictError(ctx, record.Port).
			WithNext(`rnws restart; if the start command runs a container, set "services.%s.stop"`, s.name)
	}
	if _, err := s.stopTree(StopOptions{Timeout: time.Second}); err != nil {
		return err
	}
	return appendOutput(apierror.From(err), child.Output.GetErrorSummary())
}

// selectServer returns owner. For a service with neither a listener nor a stop command, it sets the oldest member of the
// tree as the process to watch, because the leader may have left it running in the background.
func (s *service) selectServer(owner portOwner, record ownershipRecord) portOwner {
	if owner.PID == 0 && record.Service.StopCommand == "" {
		if members, err := s.child.Tree.ListMembers(); err == nil && len(members) > 0 {
			owner.Identity = members[0].Identity
		}
	}
	return owner
}

func (s *service) probeReadiness(ctx context.Context, owner portOwner) (portOwner, string) {
	record := s.getRecord().Service
	switch {
	case record.ReadyCommand != "":
		if err := s.runCommand(ctx, record.ReadyCommand, readyCommandTimeout); err != nil {
			_ = syncutil.Sleep(ctx, readyCommandDelay) // the caller handles cancellation
			return owner, fmt.Sprintf("the ready command failed (%v)", err)
		}
	case record.ReadyPath != "":
		if err := probeHTTPPath(ctx, owner.addr, record.ReadyPath); err != nil {
			return owner, fmt.Sprintf("GET %s failed (%v)", record.ReadyPath, err)
		}
	}
	return owner, ""
}

// probeHTTPPath fails unless a GET of path returns a status below 400. It uses no proxy and follows no redirect.
func probeHTTPPath(ctx context.Context, addr, path string) error {
	const requestTimeout = 10 * time.Second // a development server may compile the route first
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+addr+path, nil)
	if err != nil {
		return err
	}
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

func (s *service) newTimeoutError(message string, otherPort int) error {
	err := ErrServiceStartTimeout.New("%s", message)
	if otherPort != 0 {
		return err.WithNext("make the service listen on the port in its PORT variable")
	}
	return err.WithNext(`rnws logs --source service; "services.%s.ready.timeout" in .rnws/config.json sets the timeout`, s.name)
}
