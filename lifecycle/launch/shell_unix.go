//go:build unix

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"rnws/internal/apierror"
)

// NewShellCommand returns a command that runs commandLine in /bin/sh.
func NewShellCommand(commandLine string) *exec.Cmd { return exec.Command("/bin/sh", "-c", commandLine) }

// shimHeaderFormat is formatted with the shim directory and the Node option, both shell-quoted.
const shimHeaderFormat = `#!/bin/sh
rnws_shims=%s
rnws_option=%s
`

// addOptionScript appends the preload option to NODE_OPTIONS if it is absent.
const addOptionScript = `case ${NODE_OPTIONS-} in
*"$rnws_option"*) ;;
*) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }$rnws_option" ;;
esac
`

// shimScripts maps each program name to its shell script.
var shimScripts = map[string]string{
	// The node shim runs the next node on PATH. It first removes its directory from PATH, because a version manager's
	// shim would recurse into it. The preload restores the entry.
	"node": addOptionScript + `set -f
IFS=:
rnws_path=
for rnws_entry in $PATH; do
  [ "$rnws_entry/node" -ef "$rnws_shims/node" ] || rnws_path=${rnws_path:+$rnws_path:}$rnws_entry
done
PATH=$rnws_path
exec node "$@"
`,

	// The env shim inserts rnws-exec before the command, after the options and assignments.
	"env": `rnws_state=options
for rnws_argument do
  shift
  case $rnws_state:$rnws_argument in
  value:*) rnws_state=options ;;
  options:-[uCP] | options:-i[uCP] | options:--unset | options:--chdir) rnws_state=value ;;
  options:-S* | options:-iS* | options:--split-string*) rnws_state=command ;;
  options:-* | options:*=*) ;;
  options:*)
    rnws_state=command
    set -- "$@" /bin/sh "$rnws_shims/rnws-exec"
    ;;
  esac
  set -- "$@" "$rnws_argument"
done
exec /usr/bin/env "$@"
`,

	"rnws-exec": addOptionScript + `export PATH="$rnws_shims${PATH:+:$PATH}"
exec "$@"
`,
}

// writeShims writes programs that add nodeOption to NODE_OPTIONS after a start
// command has replaced it, and returns the directory to put first on PATH.
func writeShims(directory, nodeOption string) (string, error) {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return "", err
	}
	header := fmt.Sprintf(shimHeaderFormat, apierror.QuoteShellArg(directory), apierror.QuoteShellArg(nodeOption))
	for name, script := range shimScripts {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(header+script), 0o700); err != nil {
			return "", err
		}
	}
	return directory, nil
}
