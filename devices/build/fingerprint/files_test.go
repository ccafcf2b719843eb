package fingerprint

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestFindVariablesRecognizesEachLanguage(t *testing.T) {
	formats := []string{
		`process.env.%s`, `process.env['%s']`, `const { %s } = process.env`, `System.getenv("%s")`, `System.getenv()['%s']`, `System.env.%s`,
		`'System.getenv(\'%s\')'`, `providers.environmentVariable("%s")`, `ENV['%s']`, `ENV.fetch("%s", nil)`, `$ENV{%s}`,
	}
	padding := rapid.StringMatching(`[a-z =\n]{0,20}`)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[A-D][A-D0-9_]{1,12}`).Draw(t, "name")
		text := padding.Draw(t, "before") + fmt.Sprintf(rapid.SampledFrom(formats).Draw(t, "format"), name) + ";" + padding.Draw(t, "after")
		if names := findVariables(text); !slices.Equal(names, []string{name}) {
			t.Fatalf("findVariables(%q) = %q, expected %s", text, names, name)
		}
	})
}

func TestFingerprintGroupsTheFilesOfEachPackage(t *testing.T) {
	const pnpmPackage = "node_modules/.pnpm/@a+b@1.0.0/node_modules/@a/b"
	names := []string{"android/a.kt", "node_modules/c/a.kt", "node_modules/c/b.kt", pnpmPackage + "/android/a.kt", "my_node_modules/c/a.kt"}
	expectedInputs := []string{"android/a.kt", "node_modules/c", "node_modules/c", pnpmPackage, "my_node_modules/c/a.kt"}
	digests := map[string]string{}
	for _, name := range names {
		digests[name] = "1"
	}
	for i, name := range names {
		before := newFingerprint(digests)
		digests[name] = "2"
		after := newFingerprint(digests)
		if changes := after.ListChanges(before); after.Hash == before.Hash || !slices.Equal(changes, expectedInputs[i:i+1]) {
			t.Errorf("an edit of %s changed %q, expected %s", name, changes, expectedInputs[i])
		}
	}
}
