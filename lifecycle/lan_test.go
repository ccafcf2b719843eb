package lifecycle

import (
	"net/netip"
	"testing"
)

func TestRankAddressPrefersWiFiToContainerBridge(t *testing.T) {
	wifiRank := rankAddress("en0", netip.MustParseAddr("192.168.1.20"))
	bridgeRank := rankAddress("docker0", netip.MustParseAddr("172.17.0.1"))
	linkLocalRank := rankAddress("en1", netip.MustParseAddr("169.254.3.3"))
	if wifiRank <= bridgeRank || bridgeRank <= 0 || linkLocalRank != 0 {
		t.Errorf("ranks: Wi-Fi = %d, bridge = %d, link-local = %d; expected Wi-Fi > bridge > link-local = 0", wifiRank, bridgeRank, linkLocalRank)
	}
}
