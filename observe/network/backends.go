package network

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/op"
)

// Backends connects a Monitor to the backends on the host. Its methods must not block.
type Backends interface {
	// FindForeignService describes the running service of another worktree that has port, or returns "".
	FindForeignService(port int) string
	// HandleFailedRequest is called for a request to port on the device's loopback address that got no response.
	HandleFailedRequest(device devices.DeviceKey, port int)
}

// SetBackends must be called before the first event.
func (m *Monitor) SetBackends(backends Backends) { m.backends = backends }

// checkBackend sets exchange.ForeignService, and reports a failed request to a loopback port. Redaction may alter a
// URL, so it runs first.
func (m *Monitor) checkBackend(exchange *Exchange, device devices.DeviceKey) {
	exchange.ForeignService = ""
	if m.backends == nil || exchange.RuleID != "" {
		return
	}
	for _, url := range []string{exchange.URL, exchange.FinalURL} {
		host, port := parseHostAndPort(url)
		if port == 0 {
			continue
		}
		service := m.backends.FindForeignService(port)
		if service != "" && isLocalMachine(host) {
			exchange.ForeignService = service
		} else if exchange.State == Failed && isLoopbackHost(host) {
			m.backends.HandleFailedRequest(device, port)
		}
	}
}

// parseHostAndPort returns 0 as the port of a URL without an explicit one.
func parseHostAndPort(url string) (host string, port int) {
	_, authority, _ := strings.Cut(string(parseOrigin(url)), "://")
	host, portText, _ := net.SplitHostPort(authority) // on an error, both are empty
	number, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return "", 0
	}
	return host, int(number)
}

func isLoopbackHost(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// isLocalMachine reports whether host is an address at which an app reaches the computer that runs rnws.
func isLocalMachine(host string) bool {
	const emulatorHostAlias = "10.0.2.2"
	if isLoopbackHost(host) || host == emulatorHostAlias {
		return true
	}
	addresses, _ := net.InterfaceAddrs() // without them, only the addresses above are recognized
	return slices.ContainsFunc(addresses, func(address net.Addr) bool { return strings.HasPrefix(address.String(), host+"/") })
}

// warnOfForeignServices adds a warning to a reply for each other worktree's service that requests were sent to.
func warnOfForeignServices(ctx context.Context, requests []Request) {
	var services []string
	for _, request := range requests {
		if request.ForeignService != "" && !slices.Contains(services, request.ForeignService) {
			services = append(services, request.ForeignService)
			op.Warn(ctx, "the app sent requests to %s, which is another worktree's backend; rnws diagnose suggests a fix", request.ForeignService)
		}
	}
}
