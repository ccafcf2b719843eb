package build

import (
	"archive/zip"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"rnws/internal/apierror"
)

func (r Request) buildAndroid(ctx context.Context, variant string, abis []string) (Output, error) {
	nativeDir := r.getNativeDir()
	// A Gradle daemon would outlive the build, or be killed while another build uses it.
	args := []string{"app:assemble" + strings.ToUpper(variant[:1]) + variant[1:], "--no-daemon", "--console=plain", "--build-cache"}
	if len(abis) > 0 {
		args = append(args, "-PreactNativeArchitectures="+abis[0])
	}
	wrapper := "gradlew"
	if runtime.GOOS == "windows" {
		wrapper += ".bat"
	}
	cmd := exec.Command(filepath.Join(nativeDir, wrapper), args...)
	cmd.Dir = nativeDir
	cmd.Env = r.getEnviron()
	if err := r.runStep(ctx, cmd, wrapper+" "+strings.Join(args, " ")); err != nil {
		return Output{}, err
	}
	outputsDir := filepath.Join(nativeDir, "app", "build", "outputs", "apk")
	output, err := findAPK(os.DirFS(outputsDir), variant, abis)
	output.Path = filepath.Join(outputsDir, filepath.FromSlash(output.Path))
	return output, err
}

// hasEmbeddedBundle reports whether path is an APK with a JavaScript bundle, which the app runs if it cannot reach Metro.
// React Native adds one to every variant that is not in debuggableVariants, even to a flavor's debug build.
func hasEmbeddedBundle(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer archive.Close()
	_, err = fs.Stat(archive, "assets/index.android.bundle")
	return err == nil
}

// outputMetadata is the output-metadata.json that Gradle writes next to a variant's APKs.
type outputMetadata struct {
	ApplicationID, VariantName string
	Elements                   []struct {
		OutputFile string
		Filters    []struct{ FilterType, Value string }
	}
}

// findAPK returns the variant's APK for the first of abis that has one, or otherwise its universal APK.
func findAPK(outputs fs.FS, variant string, abis []string) (Output, error) {
	var otherVariants []string
	files, _ := doublestar.Glob(outputs, "**/output-metadata.json") // Glob fails only on an invalid pattern
	for _, file := range files {
		var metadata outputMetadata
		if content, err := fs.ReadFile(outputs, file); err != nil || json.Unmarshal(content, &metadata) != nil {
			continue
		}
		if !strings.EqualFold(metadata.VariantName, variant) {
			otherVariants = append(otherVariants, metadata.VariantName)
			continue
		}
		for _, abi := range append(slices.Clone(abis), "") {
			for _, apk := range metadata.Elements {
				if abi == "" && len(apk.Filters) == 0 || len(apk.Filters) == 1 && apk.Filters[0].Value == abi {
					return Output{Path: strings.TrimSuffix(file, "output-metadata.json") + apk.OutputFile, AppID: metadata.ApplicationID}, nil
				}
			}
		}
		return Output{}, ErrFailed.New("no APK of the variant %s supports the device's ABIs: %s", variant, strings.Join(abis, ", ")).
			WithNext("add the device's ABI to the splits in android/app/build.gradle")
	}
	if len(otherVariants) > 0 {
		return Output{}, ErrFailed.New("Gradle built no variant %s, only: %s", variant, strings.Join(otherVariants, ", ")).
			WithNext("rnws run android --variant %s", apierror.QuoteShellArg(otherVariants[0]))
	}
	return Output{}, ErrFailed.New("Gradle produced no APK in android/app/build/outputs/apk").WithNext("find the APK, then rnws app install FILE")
}
