package process

import (
	"os/exec"
	"path/filepath"
	"slices"

	"rnws/internal/envlist"
)

// Environment is a list of KEY=VALUE entries. Its methods return modified copies.
type Environment []string

// Get returns the value of key, or "".
func (e Environment) Get(key string) string { return envlist.Get(e, key) }

// Unset returns a copy of e without key.
func (e Environment) Unset(key string) Environment {
	return slices.DeleteFunc(slices.Clone(e), func(entry string) bool { return envlist.HasKey(entry, key) })
}

// Set returns a copy of e with key set to value.
func (e Environment) Set(key, value string) Environment { return append(e.Unset(key), key+"="+value) }

// PrependPath returns a copy of e with dir as the first PATH entry.
func (e Environment) PrependPath(dir string) Environment {
	return e.Set("PATH", dir+string(filepath.ListSeparator)+e.Get("PATH"))
}

// LookPath searches the PATH of e for the program name. exec.LookPath would search the supervisor's PATH.
func (e Environment) LookPath(name string) (string, error) {
	path := envlist.LookPath(e, name)
	if path != "" {
		return path, nil
	}
	return "", ErrProgramMissing.New("%s is not on the PATH of the caller", name).WithDetail("program", name).
		WithNext("install %s, or add its directory to PATH", name)
}

// NewCommand returns a command that runs the program name in dir with the environment e.
func (e Environment) NewCommand(dir, name string, args ...string) (*exec.Cmd, error) {
	path, err := e.LookPath(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir = dir
	cmd.Env = e
	return cmd, nil
}
