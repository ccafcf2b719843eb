package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"rnws/observe/network"
	"rnws/test/harness"
)

// serveEcho echoes each WebSocket frame. On the text "expire" it closes the connection with code 4401.
func serveEcho(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	for {
		messageType, data, err := conn.Read(r.Context())
		if string(data) == "expire" {
			_ = conn.Close(4401, "session expired") // the test checks what the app receives
			return
		}
		if err != nil || conn.Write(r.Context(), messageType, data) != nil {
			return
		}
	}
}

const socketHelpers = `
globalThis.connect = (path) => new Promise((resolve) => {
  const socket = new WebSocket(base.replace('http', 'ws') + path);
  socket.onopen = socket.onclose = () => resolve(socket);
});
globalThis.echo = (socket, ...frames) => new Promise((resolve) => {
  let remaining = frames.length;
  socket.onmessage = socket.onclose = (event) => --remaining || resolve(event.code || event.data);
  frames.forEach((frame) => socket.send(frame));
});
0`

func (f networkFixture) waitForSocket(filters ...string) (socket network.Socket) {
	f.T.Helper()
	f.WaitUntil(fmt.Sprint("one socket matches ", filters), func() (any, bool) {
		sockets := harness.RunJSON[network.SocketsResult](f.Env, f.dir, append([]string{"net", "sockets"}, filters...)...).Sockets
		if len(sockets) == 1 {
			socket = sockets[0]
		}
		return sockets, len(sockets) == 1
	})
	return socket
}

func (f networkFixture) checkWebSockets(t *testing.T) {
	f = f.forTest(t)

	// Metro has a WebSocket at the same path, but this one is on the backend's host.
	assertEqual(t, f.eval("globalThis.chat = await connect('/message'); await echo(chat, new Uint8Array(5)); echo(chat, 'thé')"), "thé")
	assertEqual(t, f.eval("[chat instanceof WebSocket, chat.constructor === WebSocket, WebSocket.name, WebSocket.OPEN].join()"), "true,true,WebSocket,1")
	chatSocket := f.waitForSocket() // Metro's own sockets are not listed
	chatID := fmt.Sprint(chatSocket.ID)
	assertEqual(t, chatSocket.State, network.SocketOpen)
	assertEqual(t, chatSocket.Totals, network.FrameTotals{Sent: 2, SentBytes: 9, Received: 2, ReceivedBytes: 9})
	assertContains(t, f.runNet("frames", chatID), "> binary 5B", "< binary 5B", "> text 4B\n", "< text 4B\n", "payloads not kept")
	f.waitForRequests(0, "--url", "/message")

	f.runNet("bodies", "/message")
	f.eval(`await echo(chat, JSON.stringify({type: 'login', password: 'clementine'.toUpperCase()})); 0`)
	agent := f.StartAgent(f.dir)
	assertContains(t, agent.MustCall("network", harness.Args{"action": "frames", "id": chatSocket.ID}), `< text 40B {"type":"login","password":"[redacted#`)
	f.assertNotStored("CLEMENTINE")
	assertEqual(t, f.eval("echo(chat, 'expire')"), "4401")
	assertEqual(t, f.waitForSocket("--status", "failed").Reason, "session expired")
	assertContains(t, f.runNet("frames", chatID), "failed 4401 (session expired)", "> text 6B expire")
	f.WaitForLog(f.dir, "/message failed 4401")

	f.eval("await connect('/no-upgrade'); 0")
	assertEqual(t, f.waitForSocket("--url", "/no-upgrade", "--status", "failed").Code, 1006)

	assertEqual(t, f.eval("globalThis.flood = await connect('/message?flood'); echo(flood, ...Array.from({length: 500}, (_, i) => 'n' + i))"), "n499")
	f.eval("flood.close(4000)")
	floodSocket := f.waitForSocket("--url", "flood", "--status", "closed")
	frameCount := int64(0)
	for _, frame := range harness.RunJSON[network.FramesResult](f.Env, f.dir, "net", "frames", fmt.Sprint(floodSocket.ID), "-n", "2000").Frames {
		frameCount += frame.SkippedBefore + int64(min(1, len(frame.Direction)))
	}
	if floodSocket.Failed || floodSocket.Totals.Sent != 500 || floodSocket.Totals.Received != 500 || floodSocket.Totals.Skipped == 0 || frameCount != 1000 {
		t.Errorf("expected 1000 frames, recorded or reported as skipped; got %d, of %+v", frameCount, floodSocket)
	}
	assertEqual(t, strings.Count(agent.MustCall("network", harness.Args{"action": "sockets"}), "gap: the WebSocket"), 1)
	f.runNet("unmock")
}
