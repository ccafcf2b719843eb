package appid

import (
	"strings"
	"testing"
)

func FuzzGradle(f *testing.F) {
	f.Add("android { defaultConfig { applicationId 'a.b' } // c\n productFlavors { create(\"x\") { applicationIdSuffix = \".x\" } } }")
	f.Fuzz(func(t *testing.T, script string) {
		ids, _ := listVariantIDs(parseGradle(script).getChild("android"))
		if len(ids) > maxVariants || strings.Contains(strings.Join(ids, ""), dynamicValue) {
			t.Errorf("listVariantIDs = %q, expected at most maxVariants literal IDs", ids)
		}
	})
}

func FuzzBuildSettings(f *testing.F) {
	f.Add("org.$(B:rfc1034identifier:lower)", "My ${A}")
	f.Fuzz(func(t *testing.T, valueA, valueB string) {
		if got := (buildSettings{"A": valueA, "B": valueB}).expandSetting("A"); len(got) > 33*(len(valueA)+len(valueB)+1)*3 {
			t.Errorf("expandSetting returned %d bytes, which exceeds the expansion limit", len(got))
		}
	})
}
