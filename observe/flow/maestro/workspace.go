package maestro

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// configKeys are the top-level keys of a workspace configuration. Those that Config lacks configure Maestro Cloud or Maestro's own output.
var configKeys = []string{
	"flows", "includeTags", "excludeTags", "executionOrder", "baselineBranch", "notifications", "disableRetries", "platform", "testOutputDir",
}

// Config is a directory's config.yaml. The zero value selects the directory's top-level flows.
type Config struct {
	File                     string
	Globs                    []string // a glob with a leading ! excludes the matching files
	IncludeTags, ExcludeTags []string
	FlowsOrder               []string
	FlowsOrderLine           int
	StopsOnFailure           bool // applies to FlowsOrder only
	Problems                 []Problem
}

// IsYAML reports whether file has a YAML extension.
func IsYAML(file string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(file)))
}

// TrimExtension returns file without its extension.
func TrimExtension(file string) string { return strings.TrimSuffix(file, filepath.Ext(file)) }

func hasConfigName(name string) bool {
	return IsYAML(name) && strings.EqualFold(TrimExtension(name), "config")
}

// IsConfig recognizes a workspace configuration by its name or, as with ci-config.yaml, by its keys.
func IsConfig(file string) bool {
	if hasConfigName(filepath.Base(file)) {
		return true
	}
	text, err := ReadText(file)
	var fields map[string]yaml.Node
	if err != nil || strings.Contains(text, "\n---") || yaml.Unmarshal([]byte(text), &fields) != nil {
		return false
	}
	for key := range fields {
		if !slices.Contains(configKeys, key) {
			return false
		}
	}
	return len(fields) > 0
}

// ListFlowFiles returns the flow files under directory, recursively, in lexical order.
func ListFlowFiles(directory string) (files []string, err error) {
	err = filepath.WalkDir(directory+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case !entry.IsDir() && IsYAML(file) && !strings.HasPrefix(entry.Name(), ".") && !IsConfig(file):
			files = append(files, file)
		}
		return nil
	})
	return files, err
}

// FindConfig returns the path of directory's config.yaml or config.yml, or "" if it has neither.
func FindConfig(directory string) (string, error) {
	entries, err := os.ReadDir(directory)
	for _, entry := range entries {
		if hasConfigName(entry.Name()) {
			return filepath.Join(directory, entry.Name()), nil
		}
	}
	return "", err
}

// LoadConfig reads a workspace configuration. Unknown keys are ignored, as in Maestro.
func LoadConfig(file string) Config {
	l := &loader{Bundle: Bundle{Texts: map[string]string{}}, file: file}
	config := Config{File: file}
	text, _ := l.readFile(file, 1)
	var document yaml.Node
	switch err := yaml.Unmarshal([]byte(text), &document); {
	case err != nil:
		l.addSyntaxProblem(text, err)
	case len(document.Content) == 0:
	case !l.expandAliases(document.Content[0], 0):
		l.addProblem(1, "the configuration is nested deeper than %d levels, or has more than %d values", maxDepth, maxNodes)
	default:
		l.forEachField(document.Content[0], "the configuration", func(key, value *yaml.Node) { l.parseConfigField(&config, key, value) })
	}
	config.Problems = l.Problems
	return config
}

func (l *loader) parseConfigField(config *Config, key, value *yaml.Node) {
	switch key.Value {
	case "flows":
		config.Globs = l.parseGlobs(value)
	case "includeTags":
		config.IncludeTags = l.parseList(key.Value, value)
	case "excludeTags":
		config.ExcludeTags = l.parseList(key.Value, value)
	case "executionOrder":
		l.forEachField(value, key.Value, func(key, value *yaml.Node) {
			switch key.Value {
			case "flowsOrder":
				config.FlowsOrder = l.parseList(key.Value, value)
				config.FlowsOrderLine = key.Line
			case "continueOnFailure":
				config.StopsOnFailure = isNull(value) || IsFalse(l.parseScalar(key.Value, value))
			default:
				l.addUnknownFieldProblem(key, "executionOrder", []string{"flowsOrder", "continueOnFailure"})
			}
		})
	default:
		// Ignoring "ExcludeTags" would run flows that the author meant to exclude.
		if slices.ContainsFunc(configKeys, func(configKey string) bool { return configKey != key.Value && strings.EqualFold(configKey, key.Value) }) {
			l.addUnknownFieldProblem(key, "the configuration", configKeys)
		}
	}
}

// parseList accepts a sequence of scalars, or a single scalar.
func (l *loader) parseList(field string, node *yaml.Node) (items []string) {
	switch {
	case isNull(node):
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			items = append(items, l.parseScalar("an item of "+field, item))
		}
	default:
		items = []string{l.parseScalar("an item of "+field, node)}
	}
	return items
}

func (l *loader) parseGlobs(node *yaml.Node) []string {
	globs := l.parseList("flows", node)
	hasInclusion := false
	for _, glob := range globs {
		hasInclusion = hasInclusion || !strings.HasPrefix(glob, "!")
		if glob == "" || !doublestar.ValidatePattern(glob) {
			l.addProblem(node.Line, "flows: %.60q is not a valid glob; put quotes around a glob that starts with ! or *", glob)
		}
	}
	if len(globs) > 0 && !hasInclusion {
		l.addProblem(node.Line, `flows has only exclusions, so it selects no flow; add a glob such as "*"`)
	}
	return globs
}

// matchGlob follows Java's globs, in which ** crosses directories anywhere, as in "tests/**.yaml".
func matchGlob(glob, relativePath string) bool {
	globPrefix, globSuffix, hasWildcard := strings.Cut(path.Clean(glob), "**")
	if !hasWildcard {
		return doublestar.MatchUnvalidated(globPrefix, relativePath)
	}
	globSuffix = strings.ReplaceAll(globSuffix, "**", "{*,*/**/*}")
	return doublestar.MatchUnvalidated(globPrefix+"*"+globSuffix, relativePath) || doublestar.MatchUnvalidated(globPrefix+"*/**/*"+globSuffix, relativePath)
}

// MatchesFile reports whether the globs select relativePath, which has forward slashes.
func (c Config) MatchesFile(relativePath string) bool {
	if len(c.Globs) == 0 {
		return !strings.Contains(relativePath, "/")
	}
	isIncluded := false
	for _, glob := range c.Globs {
		glob, isExclusion := strings.CutPrefix(glob, "!")
		if matchGlob(glob, relativePath) {
			if isExclusion {
				return false
			}
			isIncluded = true
		}
	}
	return isIncluded
}

// MatchesTags is true for a flow with an unreadable header, so that its problem is reported.
func (c Config) MatchesTags(flow *Flow) bool {
	isIncluded := len(c.IncludeTags) == 0 || slices.ContainsFunc(c.IncludeTags, flow.HasTag)
	return !flow.HasHeader || isIncluded && !slices.ContainsFunc(c.ExcludeTags, flow.HasTag)
}

// OrderFlows moves the flows named in FlowsOrder to the front, and returns their count. An unmatched name is an error
// if a later name matches, since the later flow may depend on the missing one.
func (c Config) OrderFlows(flows []Bundle) (orderedFlows []Bundle, sequenceLength int, err error) {
	remainingFlows := slices.Clone(flows)
	missingName := ""
	for position, name := range c.FlowsOrder {
		index := slices.IndexFunc(remainingFlows, func(flow Bundle) bool { return flow.GetName() == name })
		switch {
		case slices.Contains(c.FlowsOrder[:position], name):
		case index < 0:
			missingName = name
		case missingName != "":
			return nil, 0, errors.New("flowsOrder puts " + missingName + " before " + name + ", but no selected flow has the name " + missingName)
		default:
			orderedFlows = append(orderedFlows, remainingFlows[index])
			remainingFlows = slices.Delete(remainingFlows, index, index+1)
		}
	}
	return append(orderedFlows, remainingFlows...), len(orderedFlows), nil
}
