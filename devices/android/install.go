package android

import (
	"archive/zip"
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
)

func (d *driver) InstallApp(ctx context.Context, id, apkPath string) error {
	apk, err := os.Open(apkPath)
	if err != nil {
		return apierror.InvalidInput.New("cannot read the app file %s: %w", apkPath, err).WithNext("pass the path of an existing .apk file")
	}
	defer apk.Close()
	archive, err := zip.OpenReader(apkPath)
	if err == nil {
		_, err = fs.Stat(archive, "AndroidManifest.xml")
		archive.Close()
	}
	if err != nil {
		return apierror.InvalidInput.New("%s is not an APK: %w", apkPath, err).WithNext("build an APK: rnws run android")
	}

	device := d.server.Device(id)
	devicePath := "/data/local/tmp/rnws-" + rand.Text() + ".apk"
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeTimeout)
		defer cancel()
		_, _ = device.RunCommand(ctx, "rm", "-f", devicePath)
	}()
	if err := device.PushFile(ctx, apk, devicePath); err != nil {
		return err
	}
	// -r replaces the app and keeps its data, -t allows test-only builds, and -d allows downgrading a debuggable
	// build.
	result, err := device.RunShell(ctx, adb.QuoteArgs("pm", "install", "-r", "-t", "-d", devicePath), nil)
	if err == nil && !slices.Contains(strings.Fields(result.Stdout), "Success") {
		return devices.ErrCommand.New("%s failed to install %s: %s", id, apkPath, result.CombinedOutput()).WithNext("fix the cause in the message, such as a lack of storage, then install the app again")
	}
	return err
}
