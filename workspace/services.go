package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"

	"rnws/internal/lazy"
	"rnws/internal/op"
)

// Service configures a backend that rnws runs beside a project's Metro.
type Service struct {
	Start     string            `json:"start"` // a shell command
	Stop      string            `json:"stop"`  // a shell command that runs before the processes are signaled; may be empty
	Ready     Readiness         `json:"ready"`
	Ports     []string          `json:"ports"` // the names of additional ports
	Env       map[string]string `json:"env"`
	Directory string            `json:"cwd"` // an absolute path after loading
	DependsOn []string          `json:"dependsOn"`
}

// Readiness defines when a service is ready. By default, that is when its port accepts connections.
type Readiness struct {
	Path    string      `json:"path"`    // an HTTP GET of this path returns a status below 400
	Command string      `json:"command"` // this shell command exits with 0; the port need not be open
	Timeout op.Duration `json:"timeout"`
}

// Limits of the service configuration.
const (
	maxServices     = 20
	maxNamedPorts   = 10
	maxReversePorts = 50
)

// MainPort is the name of the port that every service has.
const MainPort = ""

var serviceNamePattern = lazy.Regexp(`^[a-z][a-z0-9_-]{0,31}$`)

// ListPortNames returns MainPort followed by the names of the additional ports.
func (s Service) ListPortNames() []string { return append([]string{MainPort}, s.Ports...) }

// GetPortVariable returns the environment variable in which a service receives its port portName.
func GetPortVariable(portName string) string {
	if portName == MainPort {
		return "PORT"
	}
	return "PORT_" + strings.ToUpper(strings.ReplaceAll(portName, "-", "_"))
}

// validateServices checks what does not depend on another config file.
func (c Config) validateServices() error {
	if len(c.ReversePorts) > maxReversePorts {
		return fmt.Errorf(`"reversePorts" may contain at most %d ports, got %d`, maxReversePorts, len(c.ReversePorts))
	}
	for _, port := range c.ReversePorts {
		if port < 1 || port > 65535 {
			return fmt.Errorf(`"reversePorts" must contain ports from 1 to 65535, got %d`, port)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Services)) {
		if err := cmp.Or(validateName("services", name), c.Services[name].validate("services."+name)); err != nil {
			return err
		}
	}
	return nil
}

func validateName(key, name string) error {
	if serviceNamePattern().MatchString(name) {
		return nil
	}
	return fmt.Errorf("a name in %q must be a lower-case letter followed by at most 31 lower-case letters, digits, dashes or underscores; got %.60q", key, name)
}

func (s Service) validate(key string) error {
	switch {
	case strings.TrimSpace(s.Start) == "":
		return fmt.Errorf(`%q is required: the shell command that starts the service, as in "node api.js"`, key+".start")
	case s.Ready.Path != "" && s.Ready.Command != "":
		return fmt.Errorf(`%q may have "path" or "command", but not both`, key+".ready")
	case len(s.Ports) > maxNamedPorts:
		return fmt.Errorf("%q may contain at most %d names, got %d", key+".ports", maxNamedPorts, len(s.Ports))
	}
	if _, err := url.ParseRequestURI(s.Ready.Path); s.Ready.Path != "" && (err != nil || s.Ready.Path[0] != '/') {
		return fmt.Errorf(`%q must be a URL path, as in "/health"; got %.60q`, key+".ready.path", s.Ready.Path)
	}
	for _, portName := range s.Ports {
		if err := validateName(key+".ports", portName); err != nil {
			return err
		}
	}
	portVariables := map[string]bool{}
	for _, portName := range s.ListPortNames() {
		variable := GetPortVariable(portName)
		if portVariables[variable] {
			return fmt.Errorf("%q names the port %s twice", key+".ports", variable)
		}
		if _, isSet := s.Env[variable]; isSet {
			return fmt.Errorf("%q must not set %s, because rnws assigns that port", key+".env", variable)
		}
		portVariables[variable] = true
	}
	return validateEnv(key+".env", s.Env)
}

// ListServicesInStartOrder returns the service names, each after its dependencies. It fails for an unknown dependency
// and for a cycle.
func (c Config) ListServicesInStartOrder() ([]string, error) {
	names := slices.Sorted(maps.Keys(c.Services))
	var orderedNames []string
	var visit func(path []string, name string) error
	visit = func(path []string, name string) error {
		cycleStart := slices.Index(path, name)
		if cycleStart >= 0 {
			return fmt.Errorf(`"dependsOn" has a cycle: %s -> %s`, strings.Join(path[cycleStart:], " -> "), name)
		}
		if slices.Contains(orderedNames, name) {
			return nil
		}
		for _, dependency := range c.Services[name].DependsOn {
			if !slices.Contains(names, dependency) {
				return fmt.Errorf("%q names the unknown service %.60q; the services are %s", "services."+name+".dependsOn", dependency, strings.Join(names, ", "))
			}
			if err := visit(append(path, name), dependency); err != nil {
				return err
			}
		}
		orderedNames = append(orderedNames, name)
		return nil
	}
	for _, name := range names {
		if err := visit(nil, name); err != nil {
			return nil, err
		}
	}
	return orderedNames, nil
}

// resolveServices validates the references in the merged config of p, and separates the variables with placeholders.
func (p *Project) resolveServices() error {
	if len(p.Config.Services) > maxServices {
		return fmt.Errorf(`"services" may contain at most %d services, got %d`, maxServices, len(p.Config.Services))
	}
	if _, err := p.Config.ListServicesInStartOrder(); err != nil {
		return err
	}
	if err := p.validatePlaceholders(); err != nil {
		return err
	}
	templates := maps.Clone(p.Config.Env)
	maps.DeleteFunc(templates, func(_, value string) bool { return !placeholderPattern().MatchString(value) })
	if len(templates) > 0 {
		p.Config.EnvTemplates = templates
		*p = p.WithServicePorts(nil)
	}
	return nil
}

// findConfigDirectory returns appRoot if it has a config file, and otherwise worktreeRoot.
func findConfigDirectory(appRoot, worktreeRoot string) string {
	if _, err := os.Stat(getConfigPath(appRoot)); err != nil {
		return worktreeRoot
	}
	return appRoot
}
