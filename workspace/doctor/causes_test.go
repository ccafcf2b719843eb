package doctor

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/test/monorepo"
)

func TestAliasedDuplicateIsReported(t *testing.T) {
	const storePath = "node_modules/.pnpm/react@18.3.1/node_modules/react"
	importAlias := newPackageFiles("ui", "ui", "1.0.0", `"dependencies":{"react-old":"npm:react@18"},`, `import "react-old"`)
	for name, testCase := range map[string]struct {
		changes []fileTree
		fix     string
	}{
		"an npm alias": {[]fileTree{importAlias, newPackageFiles("node_modules/react-old", "react", "18.3.1", "", "")}, `remove the alias "react-old"`},
		"a pnpm alias": {
			[]fileTree{importAlias, newPackageFiles(storePath, "react", "18.3.1", "", ""), {"ui/node_modules/react-old": monorepo.Link("../../" + storePath)}}, `remove the alias "react-old"`,
		},
		"an alias that Expo does not pin": {
			[]fileTree{importAlias, newPackageFiles("node_modules/react-old", "react", "18.3.1", "", ""), newExpoFiles("55.0.0", "{}")}, `remove the alias "react-old"`,
		},
		"a library's alias": {[]fileTree{
			newPackageFiles("node_modules/old", "old", "1.0.0", "", `require("react-old")`), newPackageFiles("node_modules/react-old", "react", "18.3.1", "", ""), {"ui/index.js": `import "old"`},
		}, `resolve "react-old" to "react"`},
		"a fork beside the original": {[]fileTree{
			newPackageFiles("node_modules/react-native", "react-native-tvos", "0.81.5", "", ""), newPackageFiles("ui/node_modules/react-native", "react-native", "0.81.5", "", ""),
			{"ui/index.js": `import "react-native"`},
		}, `"react-native": "npm:react-native-tvos@0.81.5"`},
	} {
		t.Run(name, func(t *testing.T) {
			_, app := createRepo(t, testCase.changes...)
			if report := mustRunDoctor(t, testEnv{dir: app}, Input{}); formatFindings(report) != "error DUPLICATE_VERSIONS" || !strings.Contains(report.Findings[0].Fix, testCase.fix) {
				t.Errorf("expected the fix %q, got:\n%s", testCase.fix, report.Text())
			}
		})
	}
}

func TestDuplicatesWithOneCauseAreOneFinding(t *testing.T) {
	createNativeModule := func(dir, name, version, fields, code string) fileTree {
		module := newPackageFiles(dir+"/node_modules/"+name, name, version, fields, code)
		module[dir+"/node_modules/"+name+"/expo-module.config.json"] = "{}"
		return module
	}
	const reactPeerField = `"peerDependencies":{"react":"*"},`
	_, app := createRepo(t,
		newPackageFiles("ui", "ui", "1.0.0", `"devDependencies":{"react":"19.0.0","camera":"2.0.0"},`, `import "react-native"; import "react"; import "camera"`),
		newPackageFiles("ui/node_modules/react-native", "react-native", "0.81.5", reactPeerField, `require("react")`), newReactFiles("ui", "19.0.0"),
		createNativeModule(".", "camera", "1.0.0", "", `require("codec")`), createNativeModule("ui", "camera", "2.0.0", "", `require("codec")`),
		createNativeModule(".", "codec", "1.0.0", "", ""), createNativeModule("ui", "codec", "2.0.0", "", ""),
		newPackageFiles("web", "web", "1.0.0", `"dependencies":{"maps":"2.0.0"},`, `import "maps"`),
		createNativeModule(".", "maps", "1.0.0", "", ""), createNativeModule("web", "maps", "2.0.0", "", ""),
		fileTree{"app/index.js": `import "camera"; import "maps"; import "ui"; import "../web"`},
	)
	report := mustRunDoctor(t, testEnv{dir: app}, Input{})
	if formatFindings(report) != "error DUPLICATE_VERSIONS, error DUPLICATE_VERSIONS" {
		t.Fatalf("expected 2 DUPLICATE_VERSIONS errors, got:\n%s", report.Text())
	}
	mergedFinding := report.Findings[0]
	separateFinding := report.Findings[1]
	if !strings.Contains(mergedFinding.Message, "versions of react (") || !strings.Contains(report.Text(), "same cause: camera, react-native, codec\n") ||
		!strings.HasPrefix(mergedFinding.Fix, `set "react": "19.1.0", "camera": "1.0.0" in `) || !strings.Contains(separateFinding.Message, "maps") || separateFinding.Related != nil {
		t.Errorf("expected a merged react finding and a separate maps finding, got:\n%s", report.Text())
	}
}

func TestGroupByKeyReturnsConnectedComponents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		items := rapid.SliceOf(rapid.SliceOfN(rapid.IntRange(0, 15), 0, 3)).Draw(t, "items")
		groups := groupByKey(items, func(keys []int) []int { return keys })
		if itemCount := len(slices.Concat(groups...)); itemCount != len(items) {
			t.Fatalf("groupByKey(%v): expected %d items in total, got %d", items, len(items), itemCount)
		}
		groupIndexes := map[int]int{}
		for index, group := range groups {
			connectedKeys := slices.Clone(group[0])
			sharesKey := func(keys []int) bool {
				return slices.ContainsFunc(keys, func(key int) bool { return slices.Contains(connectedKeys, key) })
			}
			for remainingItems := slices.Clone(group[1:]); len(remainingItems) > 0; {
				connectedIndex := slices.IndexFunc(remainingItems, sharesKey)
				if connectedIndex < 0 {
					t.Fatalf("groupByKey(%v): group %v is not connected, expected its items linked by shared keys", items, group)
				}
				connectedKeys = append(connectedKeys, remainingItems[connectedIndex]...)
				remainingItems = slices.Delete(remainingItems, connectedIndex, connectedIndex+1)
			}
			for _, key := range connectedKeys {
				if otherIndex, hasKey := groupIndexes[key]; hasKey && otherIndex != index {
					t.Fatalf("groupByKey(%v): key %d is in groups %d and %d, expected one group", items, key, otherIndex, index)
				}
				groupIndexes[key] = index
			}
		}
	})
}
