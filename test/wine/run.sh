#!/usr/bin/env bash
# Runs the Windows build's process and lock tests under Wine 8. It needs Debian's wine, wine64 and
# binutils-mingw-w64-x86-64, and in WINDOWS_NODE the directory of a Node for Windows. Arguments go to go test.
set -euo pipefail
cd "$(dirname "$0")/../.."
node=$(realpath "${WINDOWS_NODE:?set WINDOWS_NODE to the directory that contains node.exe}")
work_directory=$(mktemp -d)
export WINEPREFIX=$work_directory/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
trap 'wineserver -k; wineserver -w; rm -rf "$work_directory"' EXIT

# Wine's own programs outlive the first one that is run, and must not keep a test's output pipe open.
mkdir "$WINEPREFIX"
wineserver -p >/dev/null 2>&1
wine winecfg -v win10 >/dev/null 2>&1

# Go's runtime takes random bytes from a library that Wine 8 lacks. An older call does the same.
printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$work_directory/random.def"
x86_64-w64-mingw32-ld --shared -e 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$work_directory/random.def"

# Wine's cmd.exe cannot read npm's own npm.cmd.
printf '@node "Z:%s/node_modules/npm/bin/npm-cli.js" %%*\r\n' "$node" >"$work_directory/npm.cmd"
export WINEPATH="Z:$work_directory;Z:$node" NODE_OPTIONS="--import \"file:///Z:$PWD/test/wine/owner.cjs\""

# These listen on a port without owner.cjs, so Wine cannot report its owner.
skipped_tests='TestUpReportsAndAvoidsPortOfWebServer|TestCallerEnvironmentIsPassedButNotStored'
GOOS=windows GOARCH=amd64 go test -exec=wine -tags=wine -ldflags=-checklinkname=0 -count=1 -skip="$skipped_tests" \
	./locks ./lifecycle ./lifecycle/launch ./lifecycle/metro ./lifecycle/preload ./lifecycle/process ./lifecycle/tail "$@"
