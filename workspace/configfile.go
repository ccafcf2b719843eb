package workspace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tailscale/hujson"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/workspace/manifest"
)

// ErrConfigInvalid is returned for calls on a project whose config file or manifest cannot be parsed.
var ErrConfigInvalid = apierror.Define("CONFIG_INVALID", "A project's .rnws/config.json or package.json is invalid.", "correct the file that the message names")

// configFile is the schema of .rnws/config.json.
type configFile struct {
	Schema string `json:"$schema"`
	Config
	Include []string `json:"include"`
	Exclude []string `json:"exclude"`
}

// rootSettings are the contents of the config file at a checkout's root.
type rootSettings struct {
	include, exclude globs
	config           Config
	isShared         bool // the root is not an app, so config contains defaults for all apps
	err              error
}

func getConfigPath(dir string) string { return filepath.Join(dir, ".rnws", "config.json") }

func newConfigError(dir string, cause error) error {
	return ErrConfigInvalid.New("%s: %w", getConfigPath(dir), cause).WithNext("fix %s", getConfigPath(dir)).WithDetail("file", getConfigPath(dir))
}

func (s *scanner) readRootSettings(root *directory) rootSettings {
	file, err := s.readConfig(root)
	settings := rootSettings{include: parseGlobs(file.Include), exclude: parseGlobs(file.Exclude), config: file.Config, err: err}
	settings.isShared = root.kind == "" && !root.isInvalidApp() && !settings.include.containsLiteral("") || settings.exclude.containsLiteral("")
	if settings.isShared && (file.Name != "" || file.Port != 0 || file.AppIDs != AppIDs{}) {
		settings.err = newConfigError(root.path, errors.New(`"name", "port" and "appIds" are valid only in an app's .rnws/config.json, and this directory is not an app`))
	}
	return settings
}

// loadAppConfig merges the config file of app over the shared defaults in root.
func (s *scanner) loadAppConfig(app *directory, root rootSettings) (Config, error) {
	if app.parent == nil {
		return root.config, root.err
	}
	file, err := s.readConfig(app)
	if len(file.Include)+len(file.Exclude) > 0 {
		err = newConfigError(app.path, errors.New(`"include" and "exclude" are valid only in the .rnws/config.json at the worktree's root`))
	}
	config := file.Config
	if !root.isShared {
		return config, err
	}
	config.Start = cmp.Or(config.Start, root.config.Start)
	config.Retention.MaxAge = cmp.Or(config.Retention.MaxAge, root.config.Retention.MaxAge)
	config.Retention.MaxMegabytes = cmp.Or(config.Retention.MaxMegabytes, root.config.Retention.MaxMegabytes)
	config.Diagnose = config.Diagnose.withFallback(root.config.Diagnose)
	config.Prepare = config.Prepare.WithFallback(root.config.Prepare)
	config.Suspend = config.Suspend.withFallback(root.config.Suspend)
	config.WatchFolders = slices.Concat(root.config.WatchFolders, config.WatchFolders)
	config.NetworkBodies = slices.Concat(root.config.NetworkBodies, config.NetworkBodies)
	config.Redact.Names = slices.Concat(root.config.Redact.Names, config.Redact.Names)
	config.Redact.Allow = slices.Concat(root.config.Redact.Allow, config.Redact.Allow)
	config.ReversePorts = slices.Concat(root.config.ReversePorts, config.ReversePorts)
	if len(root.config.Services) > 0 {
		config.Services = maps.Clone(root.config.Services)
		maps.Copy(config.Services, file.Services)
	}
	if len(root.config.Env) > 0 {
		config.Env = maps.Clone(root.config.Env)
		maps.Copy(config.Env, file.Env)
	}
	return config, cmp.Or(root.err, err)
}

func (s *scanner) readConfig(dir *directory) (configFile, error) {
	if !dir.hasAnyEntry(".rnws") {
		return configFile{}, nil
	}
	s.trackFile(dir.path, getConfigPath(dir.path))
	text, err := manifest.ReadText(getConfigPath(dir.path))
	if os.IsNotExist(err) {
		return configFile{}, nil
	} else if err != nil {
		return configFile{}, ErrConfigInvalid.New("%w", err).WithNext("fix .rnws/config.json")
	}
	file, err := parseConfig(text)
	if err != nil {
		return configFile{}, newConfigError(dir.path, err)
	}
	for i, watchFolder := range file.WatchFolders {
		file.WatchFolders[i] = dir.resolveConfigPath(watchFolder)
	}
	for name, service := range file.Services {
		service.Directory = dir.resolveConfigPath(service.Directory)
		file.Services[name] = service
	}
	return file, nil
}

// resolveConfigPath returns the absolute form of a path in the directory's config file.
func (d *directory) resolveConfigPath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return d.joinPath(strings.ReplaceAll(path, `\`, "/"))
}

func parseConfig(text []byte) (configFile, error) {
	var file configFile
	if err := decodeConfig(text, &file); err != nil {
		return file, err
	}
	return file, file.validate()
}

// decodeConfig parses text, JSON with comments, into the struct that target points to.
func decodeConfig(text []byte, target any) error {
	if err := manifest.CheckJSONCLimits(text, 1000); err != nil {
		return err
	}
	text = append(bytes.Clone(text), '\n') // terminates a line comment at EOF
	if _, err := hujson.Parse(append(bytes.Clone(text), "{}"...)); err == nil {
		return nil // text contains only comments
	}
	value, err := hujson.Parse(text)
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	value.Standardize()
	return decodeStrictly(value, "", reflect.ValueOf(target).Elem())
}

var typeDescriptions = map[reflect.Type]string{
	reflect.TypeFor[string]():            "a string",
	reflect.TypeFor[bool]():              "true or false",
	reflect.TypeFor[*bool]():             "true or false",
	reflect.TypeFor[*bool]():             "true or false",
	reflect.TypeFor[int]():               "an integer",
	reflect.TypeFor[[]int]():             "an array of integers",
	reflect.TypeFor[[]string]():          "an array of strings",
	reflect.TypeFor[map[string]string](): "an object with string values",
	reflect.TypeFor[op.Duration]():       `a duration such as "12h" or "7d"`,
}

// decodeStrictly is like json.Unmarshal, but rejects unknown and duplicate keys, and includes the key path in each
// error.
func decodeStrictly(value hujson.Value, key string, target reflect.Value) error {
	if target.Kind() == reflect.Map && target.Type().Elem().Kind() == reflect.Struct {
		return decodeStructMap(value, key, target)
	}
	if target.Kind() != reflect.Struct {
		if value.Value.Kind() != 'n' && json.Unmarshal(value.Pack(), target.Addr().Interface()) != nil {
			return fmt.Errorf("%q must be %s", key, typeDescriptions[target.Type()])
		}
		return nil
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok && key == "" {
		return errors.New("the config file must contain an object")
	} else if !ok {
		return fmt.Errorf("%q must be an object", key)
	}
	if key != "" {
		key += "."
	}
	fields := getJSONFields(target.Type())
	visitedKeys := map[string]bool{}
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		field, isKnown := fields[name]
		if !isKnown {
			nearestKey := apierror.FindNearest(name, slices.Sorted(maps.Keys(fields)))
			return fmt.Errorf("unknown key %.80q; the nearest is %q", key+name, key+nearestKey)
		}
		if visitedKeys[name] {
			return fmt.Errorf("%q is a duplicate key", key+name)
		}
		visitedKeys[name] = true
		if err := decodeStrictly(member.Value, key+name, target.FieldByIndex(field.Index)); err != nil {
			return err
		}
	}
	return nil
}

// decodeStructMap is decodeStrictly for a map whose values are structs.
func decodeStructMap(value hujson.Value, key string, target reflect.Value) error {
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return fmt.Errorf("%q must be an object", key)
	}
	target.Set(reflect.MakeMap(target.Type()))
	for _, member := range object.Members {
		name := member.Name.Value.(hujson.Literal).String()
		if target.MapIndex(reflect.ValueOf(name)).IsValid() {
			return fmt.Errorf("%.80q is a duplicate key", key+"."+name)
		}
		element := reflect.New(target.Type().Elem()).Elem()
		if err := decodeStrictly(member.Value, fmt.Sprintf("%s.%.60s", key, name), element); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(name), element)
	}
	return nil
}

func getJSONFields(structType reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(structType) {
		name := field.Tag.Get("json")
		if name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}

func (c configFile) validate() error {
	switch {
	case c.Name != sanitizeName(c.Name):
		return fmt.Errorf(`"name" may contain only letters, digits, dots, dashes and underscores, as in %.60q`, cmp.Or(sanitizeName(c.Name), "mobile"))
	case c.Port < 0 || c.Port > 65535:
		return fmt.Errorf(`"port" must be at most 65535 and not negative, got %d`, c.Port)
	case slices.Contains(c.NetworkBodies, ""):
		return errors.New(`"networkBodies" must contain URL substrings, or "*" for all, and no empty string`)
	case c.Retention.MaxMegabytes < 0 || c.Retention.MaxMegabytes > 1_000_000:
		return fmt.Errorf(`"retention.maxMegabytes" must be at most 1000000 and not negative, got %d`, c.Retention.MaxMegabytes)
	}
	for key, patterns := range map[string][]string{"include": c.Include, "exclude": c.Exclude} {
		for _, parsedGlob := range parseGlobs(patterns) {
			if !doublestar.ValidatePattern(parsedGlob.pattern) || !filepath.IsLocal(parsedGlob.pattern) {
				return fmt.Errorf("%q must contain globs relative to the worktree, got %.60q", key, parsedGlob.pattern)
			}
		}
	}
	return cmp.Or(validateEnv("env", c.Env), c.validateServices(), c.Diagnose.validate(), c.Redact.validate(), c.Suspend.validate())
}

func validateEnv(key string, env map[string]string) error {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return fmt.Errorf("%q cannot pass %.60q to a program", key, name)
		}
	}
	return nil
}

func (r Redaction) validate() error {
	const maxNameLength = 64
	secretNames := map[string]bool{}
	for index, name := range slices.Concat(r.Names, r.Allow) {
		key := "redact.names"
		normalized := redact.NormalizeName(name)
		if index >= len(r.Names) {
			key = "redact.allow"
		}
		switch {
		case normalized == "" || len(name) > maxNameLength || strings.ContainsAny(name, `*?,;|^\()`):
			return fmt.Errorf(`%q must contain one name of at most %d bytes per entry, as in "accountNumber", and no pattern; got %.70q`, key, maxNameLength, name)
		case index < len(r.Names):
			secretNames[normalized] = true
		case secretNames[normalized]:
			return fmt.Errorf(`%q is in both "redact.names" and "redact.allow"`, name)
		}
	}
	return nil
}
