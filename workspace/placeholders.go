package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// placeholderPattern matches ${a.b}, and its escaped form $${a.b}. The dot distinguishes it from a shell variable.
var placeholderPattern = lazy.Regexp(`\$?\$\{\s*([\w-]+(?:\.[\w-]*)+)\s*\}`)

// ServicePorts maps a service's name and a port's name to the port.
type ServicePorts map[string]map[string]int

// ID returns a stable identifier of the project in this worktree. It is a valid name of a Docker Compose project.
func (p Project) ID() string {
	const maxPrefixLength = 24
	nameParts := strings.FieldsFunc(strings.ToLower(filepath.Base(p.Worktree)), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	prefix := fmt.Sprintf("%.*s", maxPrefixLength, strings.Join(nameParts, "-"))
	return cmp.Or(strings.TrimSuffix(prefix, "-"), "rnws") + "-" + ShortHash(p.Root)
}

// placeholderValues maps each placeholder's name to its value. A value has only letters, digits and the characters
// "-.:/", which have no special meaning in sh or cmd.exe, with or without quotes.
type placeholderValues map[string]string

// getPlaceholderValues uses 0 for a port that is not in ports.
func (p Project) getPlaceholderValues(ports ServicePorts) placeholderValues {
	values := placeholderValues{"project.id": p.ID()}
	for name, service := range p.Config.Services {
		port := strconv.Itoa(ports[name][MainPort])
		values["services."+name+".port"] = port
		values["services."+name+".url"] = "http://127.0.0.1:" + port
		for _, portName := range service.Ports {
			values["services."+name+".ports."+portName] = strconv.Itoa(ports[name][portName])
		}
	}
	return values
}

func isEscapedPlaceholder(match string) bool { return strings.HasPrefix(match, "$$") }

func (v placeholderValues) expandText(text string) string {
	return placeholderPattern().ReplaceAllStringFunc(text, func(match string) string {
		if isEscapedPlaceholder(match) {
			return match[1:]
		}
		return v[placeholderPattern().FindStringSubmatch(match)[1]]
	})
}

func (v placeholderValues) expandEnv(templates map[string]string) map[string]string {
	env := map[string]string{}
	for name, template := range templates {
		env[name] = v.expandText(template)
	}
	return env
}

// WithServicePorts returns a copy of p whose Config.Env has ports in place of its placeholders.
func (p Project) WithServicePorts(ports ServicePorts) Project {
	if len(p.Config.EnvTemplates) > 0 {
		p.Config.Env = maps.Clone(p.Config.Env)
		maps.Copy(p.Config.Env, p.getPlaceholderValues(ports).expandEnv(p.Config.EnvTemplates))
	}
	return p
}

// HashPlaceholderVariables returns a digest of the variables of Config.Env that had placeholders, or "" if there are none.
func (c Config) HashPlaceholderVariables() string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(c.EnvTemplates)) {
		entries = append(entries, name+"="+c.Env[name])
	}
	if len(entries) == 0 {
		return ""
	}
	return ShortHash(strings.Join(entries, "\x00"))
}

// ExpandService returns the service called name with its placeholders replaced, and with its port variables in Env.
func (p Project) ExpandService(name string, ports ServicePorts) Service {
	values := p.getPlaceholderValues(ports)
	service := p.Config.Services[name]
	service.Start = values.expandText(service.Start)
	service.Stop = values.expandText(service.Stop)
	service.Ready.Command = values.expandText(service.Ready.Command)
	service.Env = values.expandEnv(service.Env)
	for _, portName := range service.ListPortNames() {
		service.Env[GetPortVariable(portName)] = strconv.Itoa(ports[name][portName])
	}
	return service
}

// validatePlaceholders fails for an unknown placeholder, and for a known one in a key that does not expand it.
func (p Project) validatePlaceholders() error {
	templates := map[string]string{}
	literals := map[string]string{"start": p.Config.Start}
	addEnv := func(key string, env map[string]string) {
		for name, value := range env {
			templates[key+"."+name] = value
		}
	}
	addEnv("env", p.Config.Env)
	for name, service := range p.Config.Services {
		key := "services." + name
		addEnv(key+".env", service.Env)
		templates[key+".start"] = service.Start
		templates[key+".stop"] = service.Stop
		templates[key+".ready.command"] = service.Ready.Command
		literals[key+".ready.path"] = service.Ready.Path
		literals[key+".cwd"] = service.Directory
	}
	values := p.getPlaceholderValues(nil)
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		for _, match := range placeholderPattern().FindAllStringSubmatch(templates[key], -1) {
			if values[match[1]] == "" && !isEscapedPlaceholder(match[0]) {
				nearestName := apierror.FindNearest(match[1], slices.Sorted(maps.Keys(values)))
				return fmt.Errorf(`%.80q has the unknown placeholder %.80s; the nearest is ${%s}, and "$${" produces a literal "${"`, key, match[0], nearestName)
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(literals)) {
		for _, match := range placeholderPattern().FindAllStringSubmatch(literals[key], -1) {
			if values[match[1]] != "" {
				return fmt.Errorf(`%q cannot contain %s; placeholders are valid in "env" and in a service's commands`, key, match[0])
			}
		}
	}
	return nil
}
