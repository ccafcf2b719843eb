package android

import (
	"maps"
	"strconv"
	"strings"
	"sync"

	"rnws/devices"
)

var _ devices.AliasDriver = (*driver)(nil)

// hardwareRegistry determines which adb serials belong to the same physical device. A hardware ID is
// "SERIAL BOOT_ID". The zero value is ready to use.
type hardwareRegistry struct {
	mu          sync.Mutex
	verifiedIDs map[string]bool   // the hardware IDs that are known to be unique
	hardwareIDs map[string]string // by adb serial; retained after a disconnection
}

// recordListing records the hardware IDs of a listing. It uses ro.serialno only after adb has listed a
// device under that value, because emulators and containers share it, and can share a boot ID too.
func (r *hardwareRegistry) recordListing(listing []attachedDevice) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hardwareIDs == nil {
		r.verifiedIDs = map[string]bool{}
		r.hardwareIDs = map[string]string{}
	}
	for _, device := range listing {
		if strings.HasPrefix(device.ID, "emulator-") {
			r.verifiedIDs[device.ID+" "+device.bootID] = true
		} else if device.ID == device.hardwareSerial || strings.HasPrefix(device.ID, "adb-"+device.hardwareSerial+"-") { // a USB or mDNS serial
			r.verifiedIDs[device.hardwareSerial+" "+device.bootID] = true
		}
	}
	for _, device := range listing {
		if device.bootID == "" {
			continue // the probe failed, so the previous hardware ID stays
		}
		delete(r.hardwareIDs, device.ID)
		for _, serial := range []string{device.hardwareSerial, toEmulatorSerial(device.ID)} {
			hardwareID := serial + " " + device.bootID
			if r.verifiedIDs[hardwareID] {
				r.hardwareIDs[device.ID] = hardwareID
			}
		}
	}
}

func (r *hardwareRegistry) getSnapshot() map[string]string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.hardwareIDs)
}

// toEmulatorSerial converts the adbd address of a local emulator, localhost:PORT, to its adb serial,
// emulator-(PORT-1). It returns any other id unchanged.
func toEmulatorSerial(id string) string {
	host, portText, _ := strings.Cut(id, ":")
	port, err := strconv.Atoi(portText)
	if err == nil && (host == "localhost" || host == "127.0.0.1") {
		return formatEmulatorSerial(port - 1)
	}
	return id
}

func (d *driver) GetHardwareIDs() map[string]string { return d.hardware.getSnapshot() }
