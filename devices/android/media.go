package android

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/lazy"
	"rnws/internal/syncutil"
)

var _ devices.MediaDriver = (*driver)(nil)

// mediaChange is the prefix of a Kind whose Data is the file's path on the device, as a JSON string.
const mediaChange = "android-media "

// mediaDirectory is used only by rnws, so that adding and deleting files cannot affect the user's. DCIM accepts both
// images and videos.
const (
	mediaDirectory = "/storage/emulated/0/DCIM/rnws"
	mediaStoreURI  = "content://media/external/file"
)

// Other characters would need escaping in a file URL, in SQL and on the device's file system.
var unsafeFileNamePattern = lazy.Regexp(`[^\w.-]+|^\.`)

func (d *driver) AddMedia(ctx context.Context, target devices.SettingsTarget, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	// The hash separates files that have the same name in different directories.
	directory := fmt.Sprintf("%s/%.4x", mediaDirectory, sha256.Sum256([]byte(path)))
	devicePath := directory + "/" + unsafeFileNamePattern().ReplaceAllString(filepath.Base(path), "_")
	if err := devices.JournalValue(target.Journal, mediaChange+devicePath, devicePath); err != nil {
		return err
	}
	return pushMedia(ctx, d.server.Device(target.DeviceID), file, directory, devicePath)
}

func pushMedia(ctx context.Context, device adb.Device, content io.Reader, directory, devicePath string) error {
	if _, err := device.RunCommand(ctx, "mkdir", "-p", directory); err != nil {
		return err
	}
	if err := device.PushFile(ctx, content, devicePath); err != nil {
		return err
	}
	if _, err := device.RunCommand(ctx, "am", "broadcast", "-a", "android.intent.action.MEDIA_SCANNER_SCAN_FILE", "-d", "file://"+devicePath); err != nil {
		return err
	}
	for range effectTimeout / bootPollInterval {
		rows, err := device.RunCommand(ctx, "content", "query", "--uri", mediaStoreURI, "--projection", "_id", "--where", getMediaCondition(devicePath))
		if err != nil || strings.Contains(rows, "Row: ") {
			return err
		}
		if err := syncutil.Sleep(ctx, bootPollInterval); err != nil {
			return err
		}
	}
	return devices.ErrCommand.New("%s did not add %s to its media library within %s", device.Serial, devicePath, effectTimeout).WithNext("unlock the device")
}

func getMediaCondition(devicePath string) string { return "_data='" + devicePath + "'" }

func undoMedia(ctx context.Context, device adb.Device, data []byte) error {
	var devicePath string
	if err := json.Unmarshal(data, &devicePath); err != nil {
		return err
	}
	return runCommands(ctx, device, [][]string{
		{"rm", "-f", devicePath},
		{"content", "delete", "--uri", mediaStoreURI, "--where", getMediaCondition(devicePath)},
	})
}
