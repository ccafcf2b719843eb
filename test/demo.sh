#!/usr/bin/env bash
# What `make demo` runs: demo-expo on Metro, an app on it, and their logs until Ctrl-C.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
rnws=$repo/bin/rnws
cd "$repo/demo-expo"

# The demo needs nothing from Expo's servers.
export EXPO_OFFLINE=1 EXPO_NO_TELEMETRY=1

get_json_field() { node -p "JSON.parse(fs.readFileSync(0, 'utf8')).$1"; }

phone=
clean_up() {
  trap '' INT TERM
  if [ -n "$phone" ]; then kill "$phone" 2>/dev/null || true; fi
  "$rnws" down
  # Stop the supervisor too, unless it has other projects.
  if ! "$rnws" status --all --json | grep -Eq '"state": ?"(starting|ready)"'; then "$rnws" shutdown --keep; fi
}
trap clean_up EXIT
trap 'exit 0' INT TERM

start_seq=$("$rnws" logs --limit 1 --json | get_json_field next)
"$rnws" up
echo "Starting the app. Its first bundle can take a minute."
if ! web=$("$rnws" up --web 2>&1); then
  printf 'Using the simulated phone, since `rnws up --web` said:\n%s\n' "$web"
  port=$("$rnws" status --json . | get_json_field 'projects[0].port')
  node "$repo/test/phone/main.js" --port "$port" >/dev/null &
  phone=$!
fi

cat <<EOF

Try, in another terminal:
  bin/rnws -C demo-expo status
  bin/rnws -C demo-expo eval 'console.log("hello", {from: "the app"})'
  bin/rnws -C demo-expo reload
Ctrl-C ends the demo.

EOF
"$rnws" logs --follow --since "$start_seq"
