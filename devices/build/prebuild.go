package build

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rnws/devices/build/fingerprint"
	"rnws/devices/internal/artifact"
	"rnws/internal/op"
	"rnws/workspace"
)

// ensureNativeProject runs expo prebuild if the native directory is missing, or is ignored by git and outdated. inputs
// may be nil, in which case an existing directory is used as it is. If prebuild edits app.json, it updates inputs.
func (r Request) ensureNativeProject(ctx context.Context, inputs *fingerprint.Result) error {
	platform := r.Device.Platform
	hasProject := fingerprint.HasNativeProject(r.Project, platform)
	switch {
	case !hasProject && r.Project.Kind != workspace.Expo:
		return ErrFailed.New("%s has no native project in %s", r.Project.Name, r.getNativeDir()).WithNext("build the app elsewhere, then rnws app install FILE")
	case inputs == nil && hasProject:
		return nil
	case inputs == nil:
		return r.runPrebuild(ctx)
	case inputs.IsNativeDirectoryOutdated:
		op.Warn(ctx, "%s/ was generated from an earlier config, but git does not ignore it, so rnws does not replace it: npx expo prebuild --clean --platform %[1]s", platform)
	}
	if !inputs.NeedsPrebuild {
		return nil
	}
	return op.RunStage(ctx, "prebuild", func(ctx context.Context) (string, error) {
		readAppJSON := func() string {
			content, _ := os.ReadFile(filepath.Join(r.Project.Root, "app.json")) // the file is optional
			return string(content)
		}
		previousAppJSON := readAppJSON()
		_, err := r.regenerateNativeProject(ctx)
		// prebuild adds a missing app ID to app.json. Only a second run distinguishes that edit from a simultaneous
		// one by the user.
		if err == nil && readAppJSON() != previousAppJSON {
			*inputs, err = r.regenerateNativeProject(ctx)
		}
		return "generated " + string(platform) + "/", err
	})
}

// regenerateNativeProject runs prebuild if it is still needed, and returns the inputs from just before it. It scans
// again, because the user may have edited the native directory during the wait for a build slot.
func (r Request) regenerateNativeProject(ctx context.Context) (fingerprint.Result, error) {
	inputs, err := r.getScanner().Update(ctx, r.Project, r.getEnviron())
	if err != nil {
		return inputs, r.wrapFingerprintError(ctx, err)
	}
	if !inputs.NeedsPrebuild {
		return inputs, nil
	}
	if err := r.backUpFiles(ctx, inputs.EditedFiles); err != nil {
		return inputs, err
	}
	return inputs, r.getScanner().RecordPrebuild(ctx, r.Project, inputs, func() error { return r.runPrebuild(ctx) })
}

// backUpFiles copies the files that prebuild would destroy into the state directory. names are relative to the worktree.
func (r Request) backUpFiles(ctx context.Context, names []string) error {
	backupDir := filepath.Join(r.getWorkDir(), "backups", time.Now().Format("20060102-150405.000"))
	var copiedNames []string
	for _, name := range names {
		backupPath := filepath.Join(backupDir, name)
		err := cmp.Or(os.MkdirAll(filepath.Dir(backupPath), 0o700), artifact.Copy(filepath.Join(r.Project.Worktree, name), backupPath))
		if err == nil {
			copiedNames = append(copiedNames, name)
		} else if !errors.Is(err, fs.ErrNotExist) { // a removed file is also an edit
			return ErrFailed.New("cannot back up %s before prebuild replaces it: %w", name, err).WithNext("fix the cause, then %s", r.formatRunCommand())
		}
	}
	if len(copiedNames) > 0 {
		op.Warn(ctx, "prebuild replaces the git-ignored %s/; the files that rnws did not generate (%s) are saved in %s", r.Device.Platform, fingerprint.FormatNames(copiedNames), backupDir)
	}
	return nil
}

// runPrebuild replaces the native directory, except its fingerprint.LocalFiles. Without --clean, the changes of a
// removed plugin would stay.
func (r Request) runPrebuild(ctx context.Context) error {
	// If the supervisor is killed during prebuild, the next prebuild restores the copies in savedDir.
	savedDir := filepath.Join(r.getWorkDir(), "local-files")
	if err := copyLocalFiles(r.getNativeDir(), savedDir); err != nil {
		return err
	}
	prebuildErr := r.runProjectCLI(ctx, "prebuild", "--clean", "--platform", string(r.Device.Platform))
	if err := copyLocalFiles(savedDir, r.getNativeDir()); err != nil {
		return cmp.Or(prebuildErr, err)
	}
	return cmp.Or(prebuildErr, os.RemoveAll(savedDir))
}

// copyLocalFiles copies those of fingerprint.LocalFiles that exist in sourceDir.
func copyLocalFiles(sourceDir, destinationDir string) error {
	for _, name := range fingerprint.LocalFiles {
		content, err := os.ReadFile(filepath.Join(sourceDir, name))
		if err == nil {
			err = cmp.Or(os.MkdirAll(destinationDir, 0o755), os.WriteFile(filepath.Join(destinationDir, name), content, 0o600))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
