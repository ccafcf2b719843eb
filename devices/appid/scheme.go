package appid

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices/internal/plists"
	"rnws/internal/lazy"
)

var (
	schemePattern            = lazy.Regexp(`^[A-Za-z][A-Za-z0-9+.-]*$`)
	invalidSchemeCharPattern = lazy.Regexp(`[^a-z0-9+.-]`)
	schemeAttributePattern   = lazy.Regexp(`(?s)<!--.*?-->|<queries>.*?</queries>|android:scheme\s*=\s*["']([^"']+)`)
)

// selectScheme prefers the development client's exp+ scheme, then the longest one, which is the least likely to
// collide with another app's.
func selectScheme(schemes []string) string {
	schemes = slices.DeleteFunc(schemes, func(scheme string) bool {
		return !schemePattern().MatchString(scheme) || scheme == "http" || scheme == "https"
	})
	slices.SortStableFunc(schemes, func(a, b string) int { return len(b) - len(a) })
	devClientIndex := slices.IndexFunc(schemes, func(scheme string) bool { return strings.HasPrefix(scheme, "exp+") })
	if devClientIndex >= 0 {
		return schemes[devClientIndex]
	}
	return cmp.Or(schemes...)
}

// getDefaultScheme returns the scheme that expo prebuild generates. Expo derives a missing slug from the name.
func getDefaultScheme(slug, name, packageName string) string {
	slug = cmp.Or(slug, strings.Join(strings.Fields(cmp.Or(name, packageName)), "-"))
	return "exp+" + invalidSchemeCharPattern().ReplaceAllString(strings.ToLower(slug), "")
}

// readAndroidSchemes returns nil if the manifest is unreadable. The caller then uses Expo's config.
func readAndroidSchemes(root string) (schemes []string) {
	_, text, _ := readFirstExisting(root, "android/app/src/main/AndroidManifest.xml")
	for _, match := range schemeAttributePattern().FindAllSubmatch(text, -1) {
		schemes = append(schemes, string(match[1]))
	}
	return schemes
}

func readIOSSchemes(root string) (schemes []string) {
	_, builds, _ := readDebugSettings(root)
	for _, settings := range builds {
		var info struct {
			CFBundleURLTypes []struct{ CFBundleURLSchemes []string }
		}
		_, text, _ := readFirstExisting(filepath.Join(root, "ios"), settings.expandSetting("INFOPLIST_FILE"))
		_ = plists.Decode(text, &info) // on failure, the caller uses Expo's config
		for _, urlType := range info.CFBundleURLTypes {
			schemes = append(schemes, urlType.CFBundleURLSchemes...)
		}
	}
	return schemes
}
