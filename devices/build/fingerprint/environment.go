package fingerprint

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/envlist"
	"rnws/internal/lazy"
	"rnws/workspace/manifest"
)

var (
	// buildVariablePattern matches the variables that Gradle, CocoaPods, React Native and Expo read in any project.
	buildVariablePattern = lazy.Regexp(`^(ORG_GRADLE_PROJECT_|RCT_|EX_|EXPO_USE_)|^(NODE_ENV|ENVFILE|EXPO_TV|USE_FRAMEWORKS|USE_HERMES|XCODE_XCCONFIG_FILE)$`)
	// sessionVariablePattern matches the variables that locate tools or describe the caller's shell.
	sessionVariablePattern = lazy.Regexp(`^(RNWS_|LC_|TERM|ANDROID_(HOME|SDK|NDK))|^(_|PATH|HOME|USER|PWD|OLDPWD|SHLVL|TMPDIR|LANG|JAVA_HOME|NODE_BINARY|RCT_METRO_PORT|RCT_NO_LAUNCH_PACKAGER)$`)
	definitionPattern      = lazy.Regexp(`(?m)^\s*(?:export\s+)?(\w+)\s*[=:]`)

	// loggingVariables select only how much a dependency's script prints.
	loggingVariables = []string{"CI", "DEBUG", "EXPO_DEBUG", "VERBOSE"}
	// envFileReaders are the packages that compile the values of .env files into the app.
	envFileReaders = []string{"react-native-config", "react-native-ultimate-config", "react-native-keys"}
)

const variablePrefix = "the environment variable "

// addVariables records the variables that the script at path reads.
func (s *scan) addVariables(path string, summary fileSummary) {
	for _, name := range summary.Variables {
		if !isInstalledFile(filepath.ToSlash(path)) || !slices.Contains(loggingVariables, name) {
			s.variables[name] = true
		}
	}
}

func (s *scan) isInputVariable(name string) bool {
	return (s.variables[name] || buildVariablePattern().MatchString(name)) && !sessionVariablePattern().MatchString(name)
}

// addEnvironment adds the variables that the inputs read, and the files that define them. Call it after adding the
// other inputs.
func (s *scan) addEnvironment(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if s.isInputVariable(name) {
			s.configInputs[variablePrefix+name] = hashText(name + "=" + value)
		}
	}
	hasReader := slices.ContainsFunc(s.discovery.Directories, func(directory string) bool { return slices.Contains(envFileReaders, filepath.Base(directory)) })
	if envFile := envlist.Get(environ, "ENVFILE"); envFile != "" {
		if !filepath.IsAbs(envFile) {
			envFile = filepath.Join(s.project.Root, envFile)
		}
		s.addFile(s.moduleInputs, envFile)
	}
	for _, path := range s.listEnvFiles() {
		text, err := manifest.ReadText(path)
		definesInput := slices.ContainsFunc(definitionPattern().FindAllSubmatch(text, -1), func(match [][]byte) bool { return s.isInputVariable(string(match[1])) })
		if hasReader || definesInput || err != nil {
			s.addFile(s.configInputs, path)
		}
	}
	if s.platform == devices.Android {
		userHome := cmp.Or(envlist.Get(environ, "HOME"), envlist.Get(environ, "USERPROFILE"))
		gradleHome := cmp.Or(envlist.Get(environ, "GRADLE_USER_HOME"), filepath.Join(userHome, ".gradle"))
		s.addFile(s.moduleInputs, filepath.Join(gradleHome, "gradle.properties"))
	}
}

func (s *scan) listEnvFiles() []string {
	return slices.DeleteFunc(globFiles(s.project.Root, ".env", ".env.*"), func(path string) bool { return strings.HasSuffix(path, ".example") })
}

func globFiles(directory string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		names, _ := fs.Glob(os.DirFS(directory), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, filepath.Join(directory, name))
		}
	}
	return paths
}

// hashVariables returns a digest of the values in environ of the variables names.
func hashVariables(environ, names []string) string {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	maps.DeleteFunc(values, func(name, _ string) bool {
		return sessionVariablePattern().MatchString(name) || !slices.Contains(names, name) && !buildVariablePattern().MatchString(name)
	})
	return hashDigests(values)
}
