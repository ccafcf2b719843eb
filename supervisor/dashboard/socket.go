package dashboard

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/coder/websocket"

	"rnws/internal/syncutil"
	"rnws/supervisor/project"
)

// writeTimeout limits the write of one message. A slower client is disconnected, and resumes from the store when it
// reconnects.
const writeTimeout = 10 * time.Second

// stream is a WebSocket to a page. Streams use WebSockets because a browser allows only six concurrent requests per
// host.
type stream struct {
	conn  *websocket.Conn
	query url.Values
}

func (s stream) writeMessage(ctx context.Context, messageType websocket.MessageType, message []byte) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.conn.Write(ctx, messageType, message)
}

func (s stream) sendJSON(ctx context.Context, value any) error {
	message, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.writeMessage(ctx, websocket.MessageText, message)
}

// sendChanges calls readValue at each interval, and sends its result unless that equals the previous one.
func (s stream) sendChanges(ctx context.Context, interval time.Duration, readValue func() any) error {
	var previousMessage []byte
	for {
		message, err := json.Marshal(readValue())
		if err == nil && !bytes.Equal(message, previousMessage) {
			err = s.writeMessage(ctx, websocket.MessageText, message)
		}
		if err == nil {
			err = syncutil.Sleep(ctx, interval)
		}
		if err != nil {
			return err
		}
		previousMessage = message
	}
}

// newSocketHandler returns a handler that runs serve until it fails or the client disconnects. The page reconnects in
// both cases.
func (s *server) newSocketHandler(serve func(context.Context, stream) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.openSockets.Add(1)
		defer s.openSockets.Done()
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return // Accept has written the error response
		}
		defer conn.CloseNow() //nolint:errcheck // nothing is left to send
		_ = serve(conn.CloseRead(r.Context()), stream{conn, r.URL.Query()})
	}
}

func (s *server) newProjectSocketHandler(serve func(context.Context, stream, *project.Project) error) http.HandlerFunc {
	return s.withProject(func(w http.ResponseWriter, r *http.Request, p *project.Project) error {
		s.newSocketHandler(func(ctx context.Context, client stream) error { return serve(ctx, client, p) })(w, r)
		return nil
	})
}
