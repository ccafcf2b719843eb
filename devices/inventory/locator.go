package inventory

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
)

// The default and the maximum time for a line that a runtime logs to appear in its device's log.
const (
	NonceTimeout    = 3 * time.Second
	MaxNonceTimeout = 30 * time.Second
)

// aliasGracePeriod is how much later the same line may arrive over a device's second connection.
const aliasGracePeriod = 500 * time.Millisecond

// Locator determines which device of an Inventory a runtime runs on.
type Locator struct {
	*Inventory
	// IsBound reports whether a device ID has a binding. Among aliases, the bound ID is preferred.
	IsBound func(id string) bool
}

// LocateRuntime returns the candidate on which a runtime runs. logNonce must make that runtime
// write the nonce to its device's log. It returns false if no log contains the nonce within timeout.
func (l *Locator) LocateRuntime(
	ctx context.Context, candidates []devices.Device, timeout time.Duration, logNonce func(nonce string) error,
) (devices.Device, bool) {
	if len(candidates) == 0 {
		return devices.Device{}, false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	nonce := "rnws-proof-" + rand.Text()
	matches := make(chan devices.Device, len(candidates))
	var pendingWatchers sync.WaitGroup
	for _, device := range candidates {
		pendingWatchers.Add(1)
		markStarted := sync.OnceFunc(pendingWatchers.Done)
		time.AfterFunc(timeout, markStarted) // an unresponsive device must not block the others
		panics.Go(func() {
			nonceLogged, err := l.GetDriver(device.Platform).WatchForNonce(ctx, device.ID, nonce)
			markStarted()
			if err != nil {
				return
			}
			select {
			case <-nonceLogged:
				matches <- device
			case <-ctx.Done():
			}
		})
	}
	pendingWatchers.Wait()
	if logNonce(nonce) != nil {
		return devices.Device{}, false
	}
	select {
	case device := <-matches:
		return l.preferBoundAlias(device, candidates, matches), true
	case <-time.After(timeout):
	case <-ctx.Done():
	}
	return devices.Device{}, false
}

// preferBoundAlias returns the bound alias of firstMatch if there is one, because the nonce appears
// under every ID of a device. If the driver has no hardware ID, as for two network addresses, it
// waits aliasGracePeriod for the nonce to appear on a bound device of the same name.
func (l *Locator) preferBoundAlias(firstMatch devices.Device, candidates []devices.Device, matches <-chan devices.Device) devices.Device {
	aliasIDs := l.ListAliasIDs(firstMatch)
	hardwareIDs := l.getHardwareIDs(firstMatch.Platform)
	hasPossibleAlias := false
	for _, candidate := range candidates {
		if !l.IsBound(candidate.ID) {
			continue
		}
		if slices.Contains(aliasIDs, candidate.ID) {
			return candidate
		}
		if candidate.Name == firstMatch.Name && (hardwareIDs[candidate.ID] == "" || hardwareIDs[firstMatch.ID] == "") {
			hasPossibleAlias = true
		}
	}
	if l.IsBound(firstMatch.ID) || !hasPossibleAlias {
		return firstMatch
	}
	deadline := time.After(aliasGracePeriod)
	for {
		select {
		case match := <-matches:
			if l.IsBound(match.ID) {
				return match
			}
		case <-deadline:
			return firstMatch
		}
	}
}

// AreAliases reports whether a and b are different IDs of one physical device. It is false if l is nil.
func (l *Locator) AreAliases(a, b devices.Device) bool {
	return l != nil && slices.Contains(l.ListAliasIDs(a), b.ID)
}
