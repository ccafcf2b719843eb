package build

import (
	"archive/zip"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/build/internal/scripts"
	"rnws/internal/op"
)

// downloadTimeout is long enough for a download of a few hundred megabytes.
const downloadTimeout = 15 * time.Minute

func (r Request) newScriptCall(module string, options map[string]any) scripts.Call {
	return scripts.Call{
		Module: module, Project: r.Project, Platform: r.Device.Platform, Options: options, Environ: r.getEnviron(),
		WorkDir: filepath.Join(r.getWorkDir(), module), Timeout: downloadTimeout,
	}
}

// queryProvider returns the build that the project's Expo buildCacheProvider has, if any, and the provider's key. A
// failure is a warning and a miss.
func (r Request) queryProvider(ctx context.Context, plan plan) (output Output, providerHash string) {
	// The provider's key does not cover edits to a generated native directory.
	if !plan.inputs.HasProvider || !plan.inputs.NeedsPrebuild && len(plan.inputs.EditedFiles) > 0 {
		return Output{}, ""
	}
	err := op.RunStage(ctx, "provider", func(ctx context.Context) (string, error) {
		op.ReportProgress(ctx, "querying the project's buildCacheProvider")
		ambiguousHashes := r.Manager.Cache.ListAmbiguousProviderHashes(plan.getKey())
		response, err := scripts.Run[struct{ Hash, Path string }](ctx, r.newScriptCall(providerModule, map[string]any{"variant": r.Variant, "ambiguousHashes": ambiguousHashes}))
		providerHash = response.Hash
		switch {
		case err != nil:
			return "", err
		case slices.Contains(ambiguousHashes, response.Hash):
			return "not queried, because its key does not cover the changed inputs", nil
		case response.Path == "":
			return "has no build", nil
		case r.Device.Platform == devices.IOS:
			output, err = readAppBundle(response.Path)
		default:
			output, err = Output{Path: response.Path}, checkAPK(response.Path, plan.abis)
		}
		return "returned " + filepath.Base(response.Path), err
	})
	if err != nil {
		op.Warn(ctx, "cannot use the project's buildCacheProvider: %v", err)
		return Output{}, providerHash
	}
	return output, providerHash
}

// checkAPK returns an error unless the file at path is an APK that a device with abis can run. A provider's key does
// not include the ABI.
func checkAPK(path string, abis []string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return fmt.Errorf("%s is not an APK: %w", path, err)
	}
	defer archive.Close()
	if _, err := fs.Stat(archive, "AndroidManifest.xml"); err != nil {
		return fmt.Errorf("%s is not an APK: %w", path, err)
	}
	directories, _ := fs.ReadDir(archive, "lib") // an APK need not have native libraries
	var apkABIs []string
	for _, directory := range directories {
		apkABIs = append(apkABIs, directory.Name())
	}
	if len(abis) > 0 && len(apkABIs) > 0 && !slices.Contains(apkABIs, abis[0]) {
		return fmt.Errorf("its build is for %s, and the device is %s", strings.Join(apkABIs, ", "), abis[0])
	}
	return nil
}
