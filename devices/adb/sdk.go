package adb

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"strings"

	"rnws/devices"
)

// FindTool returns the path of the Android SDK program name, which is in the SDK's subdirectory. It searches the SDK
// that environ specifies, then environ's PATH, then Android Studio's default locations.
func FindTool(environ []string, subdirectory, name string) (string, error) {
	env := map[string]string{}
	for _, entry := range environ {
		key, value, _ := strings.Cut(entry, "=")
		env[strings.ToUpper(key)] = value // on Windows the key is Path
	}
	dirs := []string{filepath.Join(env["ANDROID_HOME"], subdirectory), filepath.Join(env["ANDROID_SDK_ROOT"], subdirectory)}
	dirs = append(dirs, filepath.SplitList(env["PATH"])...)
	for _, sdk := range []string{"Library/Android/sdk", "Android/Sdk", "Android/sdk", "AppData/Local/Android/Sdk"} {
		dirs = append(dirs, filepath.Join(cmp.Or(env["HOME"], env["USERPROFILE"]), sdk, subdirectory))
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", devices.ErrToolMissing.New("%s is neither in an Android SDK nor on the PATH", name).WithDetail("program", name).
		WithNext("install the Android SDK's %s package, and set ANDROID_HOME", subdirectory)
}
