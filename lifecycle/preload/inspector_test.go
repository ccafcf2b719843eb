package preload

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"rnws/test/fakemetro"
	"rnws/test/require"
)

func TestWatchReportsWhetherADeviceIsConnected(t *testing.T) {
	const script = `
		const http = require('node:http');
		const { once } = require('node:events');
		const options = { host: '127.0.0.1', port: process.argv[1] };
		const server = http.createServer((_, response) => response.end('not the watch')).on('upgrade', (_, socket) => {
			socket.on('end', () => socket.destroy()).resume().write('HTTP/1.1 101 OK\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n');
		});
		const dial = async (path) => (await once(http.get({ ...options, path, headers: { connection: 'upgrade', upgrade: 'websocket' } }), 'upgrade'))[1];
		server.listen(Number(options.port), async () => {
			const [response] = await once(http.get({ ...options, path: '/rnws/devices' }), 'response');
			const lines = require('node:readline').createInterface({ input: response })[Symbol.asyncIterator]();
			const printLine = async (step) => console.log(step + '=' + (await lines.next()).value);
			await printLine('start');
			await dial('/message');
			const sockets = [await dial('/inspector/device?device=1'), await dial('/inspector/device?device=2')];
			await printLine('first');
			await printLine('second');
			for (const socket of sockets) {
				socket.end();
				await printLine('close');
			}
			process.exit();
		});`
	port := fakemetro.ReservePortRange()
	stateDir := t.TempDir()
	require.NoError(t, WriteModules(stateDir))
	cmd := exec.CommandContext(t.Context(), "node", "-r", "./preload/index.cjs", "-e", script, fmt.Sprint(port))
	cmd.Dir = stateDir
	cmd.Env = append(os.Environ(), fmt.Sprintf(`RNWS_METRO={"port":%d,"shared":[]}`, port))
	const expected = "start=none\nfirst=\nsecond=\nclose=\nclose=none\n"
	if actual, err := cmd.CombinedOutput(); string(actual) != expected {
		t.Errorf("expected %q, got %q, error %v", expected, actual, err)
	}
}
