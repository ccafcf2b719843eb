package appid

import (
	"cmp"
	"slices"
	"strings"
)

// maxVariants limits the Cartesian product of flavors, which grows exponentially.
const maxVariants = 1000

// readGradleIDs returns the IDs of the app's debuggable variants. It omits IDs that require running Gradle.
func readGradleIDs(root string) (idSource, error) {
	path, text, err := readFirstExisting(root, "android/app/build.gradle", "android/app/build.gradle.kts")
	if err != nil {
		return idSource{}, err
	}
	ids, ok := listVariantIDs(parseGradle(string(text)).getChild("android"))
	if !ok {
		return idSource{}, newFileError(path, "the file defines more than %d variants", maxVariants)
	}
	return idSource{path, ids}, nil
}

func listVariantIDs(android *gradleBlock) (ids []string, ok bool) {
	type variant struct{ id, suffix string }
	defaults := android.getChild("defaultConfig")
	variants := []variant{{suffix: defaults.getIDSuffix()}}
	for _, choices := range append(groupFlavors(android), listDebugBuildTypes(android)) {
		if len(variants)*len(choices) > maxVariants {
			return nil, false
		}
		var expandedVariants []variant
		for _, baseVariant := range variants {
			for _, choice := range choices {
				expandedVariants = append(expandedVariants, variant{cmp.Or(baseVariant.id, choice.getValue("applicationId")), baseVariant.suffix + choice.getIDSuffix()})
			}
		}
		variants = expandedVariants
	}
	for _, baseVariant := range variants {
		id := cmp.Or(baseVariant.id, defaults.getValue("applicationId"), android.getValue("namespace"), dynamicValue) + baseVariant.suffix
		if !strings.Contains(id, dynamicValue) {
			ids = appendUnique(ids, id)
		}
	}
	return ids, true
}

// groupFlavors groups the product flavors by dimension, in the order in which their suffixes are appended.
func groupFlavors(android *gradleBlock) (groups [][]*gradleBlock) {
	dimensionNames := slices.Clone(android.stringLiterals["flavorDimensions"])
	flavorsByDimension := map[string][]*gradleBlock{}
	for _, flavor := range android.getChild("productFlavors").children {
		dimension := cmp.Or(flavor.getValue("dimension"), cmp.Or(dimensionNames...))
		if len(flavorsByDimension[dimension]) == 0 {
			dimensionNames = append(dimensionNames, dimension)
		}
		flavorsByDimension[dimension] = append(flavorsByDimension[dimension], flavor)
	}
	for _, dimension := range dimensionNames {
		if len(flavorsByDimension[dimension]) > 0 {
			groups = append(groups, flavorsByDimension[dimension])
			delete(flavorsByDimension, dimension)
		}
	}
	return groups
}

// listDebugBuildTypes returns the build types that load their JavaScript from Metro.
func listDebugBuildTypes(android *gradleBlock) []*gradleBlock {
	buildTypes := android.getChild("buildTypes")
	debugBuildTypes := []*gradleBlock{buildTypes.getChild("debug")}
	for _, buildType := range buildTypes.children {
		inheritsDebug := buildType.hasToken("initWith", "debug")
		if inheritsDebug && buildType.getIDSuffix() == "" {
			continue // this build type has the same ID as debug
		}
		if inheritsDebug || buildType.hasToken("debuggable", "true") || buildType.hasToken("isDebuggable", "true") {
			debugBuildTypes = append(debugBuildTypes, buildType)
		}
	}
	return debugBuildTypes
}

func (b *gradleBlock) getIDSuffix() string {
	suffix := b.getValue("applicationIdSuffix")
	if suffix != "" {
		return "." + strings.TrimPrefix(suffix, ".")
	}
	return ""
}
