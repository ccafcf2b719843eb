package lifecycle

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/locks"
	"rnws/workspace"
)

// getLANMarkerPath returns the file whose existence makes --lan the default for the project's next start.
func getLANMarkerPath(stateDir string) string { return filepath.Join(stateDir, "metro.lan") }

func storeLANSetting(stateDir string, lan bool) error {
	if !lan {
		return locks.RemoveFile(getLANMarkerPath(stateDir))
	}
	return os.WriteFile(getLANMarkerPath(stateDir), nil, 0o600)
}

// virtualInterfacePrefixes match the interfaces of containers, virtual machines and VPNs, which a phone usually cannot
// connect to.
var virtualInterfacePrefixes = []string{"docker", "br-", "bridge", "veth", "virbr", "vmnet", "vmware", "vbox", "virtualbox", "utun", "tun", "tailscale"}

// getLANURL returns the URL that a phone on the host's network opens, or "" if LAN is off or the host has no network
// address.
func (r ownershipRecord) getLANURL() string {
	if !r.LAN {
		return ""
	}
	scheme := "http://"
	if r.Kind == workspace.Expo {
		scheme = "exp://"
	}
	interfaces, _ := net.Interfaces()
	url := ""
	bestRank := 0
	for _, iface := range interfaces {
		if iface.Flags&net.FlagUp == 0 || iface.Flags&net.FlagLoopback != 0 {
			continue
		}
		addrs, _ := iface.Addrs()
		for _, addr := range addrs {
			prefix, _ := netip.ParsePrefix(addr.String())
			rank := rankAddress(iface.Name, prefix.Addr())
			if rank > bestRank {
				url = scheme + netip.AddrPortFrom(prefix.Addr(), uint16(r.Port)).String()
				bestRank = rank
			}
		}
	}
	return url
}

// rankAddress scores ip by the likelihood that a phone can connect to it. 0 means that it cannot.
func rankAddress(interfaceName string, ip netip.Addr) int {
	switch {
	case !ip.Is4() || !ip.IsGlobalUnicast():
		return 0
	case slices.ContainsFunc(virtualInterfacePrefixes, func(prefix string) bool { return strings.HasPrefix(strings.ToLower(interfaceName), prefix) }):
		return 1
	case !ip.IsPrivate():
		return 2
	default:
		return 3
	}
}

// resolveLANSetting returns the requested LAN option, or the stored setting if it is nil.
func resolveLANSetting(requested *bool, stateDir string) bool {
	if requested != nil {
		return *requested
	}
	return locks.FileExists(getLANMarkerPath(stateDir))
}
