// Package cdp is a client for the Chrome DevTools Protocol, as implemented by Hermes and Chromium. It declares only
// the types that rnws uses.
package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/coder/websocket"

	"rnws/internal/panics"
)

// Error is an error response from the peer.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return fmt.Sprintf("%s (%d)", e.Message, e.Code) }

// IsUnsupported reports whether err is the protocol's "method not found" error.
func IsUnsupported(err error) bool {
	const methodNotFound = -32601
	protocolErr, ok := errors.AsType[*Error](err)
	return ok && protocolErr.Code == methodNotFound
}

// Params are a request's parameters. No value may be nil: Hermes responds to a null with an error that has no id, so the
// call would never return.
type Params map[string]any

type message struct {
	ID     int32           `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *Error          `json:"error"`
}

// Conn is one debugger session.
type Conn struct {
	socket *websocket.Conn
	ctx    context.Context // the context's cause is the reason why the session ended
	cancel context.CancelCauseFunc
	done   chan struct{}

	mu              sync.Mutex // guards the fields below
	lastID          int32      // Hermes truncates ids to 32 bits
	pendingRequests map[int32]func(message)
	lastWrite       chan struct{} // closed when the latest write has finished
}

// Open starts a session on socket. It passes events to onEvent sequentially and in order with replies, so a slow
// onEvent applies backpressure to the peer.
func Open(socket *websocket.Conn, onEvent func(method string, params json.RawMessage)) *Conn {
	c := &Conn{socket: socket, done: make(chan struct{}), pendingRequests: map[int32]func(message){}}
	c.ctx, c.cancel = context.WithCancelCause(context.Background())
	go c.readLoop(onEvent)
	return c
}

// Close ends the session and waits for the last onEvent.
func (c *Conn) Close() {
	c.cancel(errors.New("connection closed"))
	<-c.done
}

// Done is closed when the session has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Err returns the reason why the session ended, or nil.
func (c *Conn) Err() error { return context.Cause(c.ctx) }

// Call sends a request and decodes its result into result, which may be nil.
func (c *Conn) Call(ctx context.Context, method string, params Params, result any) error {
	replies := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pendingRequests[id] = func(reply message) { replies <- reply }
	c.mu.Unlock()
	defer c.removePendingRequest(id)

	request, err := json.Marshal(struct {
		ID     int32  `json:"id"`
		Method string `json:"method"`
		Params Params `json:"params,omitempty"`
	}{id, method, params})
	if err != nil {
		return err
	}
	c.enqueueWrite(request)
	var reply message
	select {
	case reply = <-replies:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-c.done:
		err = c.Err()
	}
	if err != nil {
		if len(replies) == 0 {
			return err
		}
		reply = <-replies // the reply arrived before the cancellation
	}
	switch {
	case reply.Error != nil:
		return reply.Error
	case result == nil:
		return nil
	default:
		return decodeJSON(reply.Result, result)
	}
}

// enqueueWrite sends request after all earlier ones, and returns a channel that closes
// once the write has ended. The write cannot take a call's context: it blocks while the
// peer is not reading, and the library closes the socket when a write's context ends.
func (c *Conn) enqueueWrite(request []byte) <-chan struct{} {
	writeDone := make(chan struct{})
	c.mu.Lock()
	previousWriteDone := c.lastWrite
	c.lastWrite = writeDone
	c.mu.Unlock()
	go func() {
		defer close(writeDone)
		if previousWriteDone != nil {
			<-previousWriteDone
		}
		_ = c.socket.Write(c.ctx, websocket.MessageText, request) // readLoop receives the same error, with its reason
	}()
	return writeDone
}

func (c *Conn) removePendingRequest(id int32) func(message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	handleReply := c.pendingRequests[id]
	delete(c.pendingRequests, id)
	return handleReply
}

func (c *Conn) readLoop(onEvent func(string, json.RawMessage)) {
	defer close(c.done)
	defer c.socket.CloseNow() //nolint:errcheck // nothing is left to send
	for {
		_, data, err := c.socket.Read(c.ctx)
		if err != nil {
			c.cancel(err)
			return
		}
		var incomingMessage message
		if decodeJSON(data, &incomingMessage) != nil {
			continue
		}
		if incomingMessage.Method != "" {
			if err := panics.Catch(func() { onEvent(incomingMessage.Method, incomingMessage.Params) }); err != nil {
				c.cancel(err)
				return
			}
		} else if handleReply := c.removePendingRequest(incomingMessage.ID); handleReply != nil {
			handleReply(incomingMessage)
		}
	}
}
