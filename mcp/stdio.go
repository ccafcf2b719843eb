package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxBatchSize = 1000

// Stdio is a stdio transport that follows the protocol where the SDK's transport does not. An invalid line gets an
// error response and does not stop the server. A canceled call gets no response, because some clients restart the
// server when they receive one. Neither a canceled call nor a notification delays the other responses of a batch.
type Stdio struct {
	In  io.ReadCloser
	Out io.WriteCloser // each Write must be atomic, as for a file
}

// Connect starts reading from s.In.
func (s Stdio) Connect(context.Context) (sdk.Connection, error) {
	c := &stdioConn{Stdio: s, messages: make(chan jsonrpc.Message), calls: map[jsonrpc.ID]*pendingCall{}}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	go c.readLoop()
	return c, nil
}

type stdioConn struct {
	Stdio
	messages chan jsonrpc.Message
	ctx      context.Context
	cancel   context.CancelFunc

	mu    sync.Mutex // guards calls and its values
	calls map[jsonrpc.ID]*pendingCall
}

type pendingCall struct {
	line        *lineReplies
	isCancelled bool
}

// lineReplies collects the responses to the messages of one input line.
type lineReplies struct {
	isBatch      bool
	pendingCount int
	replies      [][]byte
}

func (l *lineReplies) addError(code int64, format string, args ...any) {
	encodedError, _ := json.Marshal(jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}) // an int and a string always encode
	l.replies = append(l.replies, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":null,"error":%s}`, encodedError))
}

// encodeLine returns nil while responses are pending, or if there are none.
func (l *lineReplies) encodeLine() []byte {
	if l.pendingCount > 0 || len(l.replies) == 0 {
		return nil
	}
	text := bytes.Join(l.replies, []byte(","))
	if l.isBatch {
		return fmt.Appendf(nil, "[%s]\n", text)
	}
	return append(text, '\n')
}

func (c *stdioConn) writeLine(text []byte) (err error) {
	if len(text) > 0 {
		_, err = c.Out.Write(text)
	}
	return err
}

func (c *stdioConn) readLoop() {
	defer c.cancel()
	reader := bufio.NewReader(c.In)
	var err error
	for err == nil {
		var line []byte
		line, err = readLine(reader)
		messages, errorResponse := c.parseLine(line)
		_ = c.writeLine(errorResponse) // if the client has disconnected, the next read fails too
		for _, message := range messages {
			select {
			case c.messages <- message:
			case <-c.ctx.Done():
				return
			}
		}
	}
}

// readLine consumes a complete line, but stops buffering once it exceeds sdk.DefaultMaxLineLength.
func readLine(reader *bufio.Reader) (line []byte, err error) {
	for {
		chunk, err := reader.ReadSlice('\n')
		if len(line) <= sdk.DefaultMaxLineLength {
			line = append(line, chunk...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

// parseLine returns the valid messages of line, and any error response that can be sent immediately.
func (c *stdioConn) parseLine(line []byte) (messages []jsonrpc.Message, errorResponse []byte) {
	var rawMessages []json.RawMessage
	replies := &lineReplies{}
	text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	switch {
	case len(line) > sdk.DefaultMaxLineLength:
		replies.addError(jsonrpc.CodeInvalidRequest, "a message must be at most %d MB", sdk.DefaultMaxLineLength>>20)
	case len(text) == 0:
	case !json.Valid(text):
		replies.addError(jsonrpc.CodeParseError, "each line must be one JSON value")
	case text[0] == '[' && json.Unmarshal(text, &rawMessages) == nil && len(rawMessages) > 0:
		replies.isBatch = len(rawMessages) <= maxBatchSize
		if !replies.isBatch {
			replies.addError(jsonrpc.CodeInvalidRequest, "a batch must contain at most %d messages", maxBatchSize)
			rawMessages = nil
		}
	default:
		rawMessages = []json.RawMessage{text}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, rawMessage := range rawMessages {
		message, err := jsonrpc.DecodeMessage(rawMessage)
		if request, ok := message.(*jsonrpc.Request); ok {
			err = c.trackRequest(request, replies)
		}
		if err != nil {
			replies.addError(jsonrpc.CodeInvalidRequest, "not a valid JSON-RPC 2.0 message: %.200v", err)
		} else {
			messages = append(messages, message)
		}
	}
	return messages, replies.encodeLine()
}

func (c *stdioConn) trackRequest(request *jsonrpc.Request, replies *lineReplies) error {
	var params sdk.CancelledParams
	switch {
	case c.calls[request.ID] != nil:
		return fmt.Errorf("the id %v is in use", request.ID.Raw())
	case request.IsCall():
		c.calls[request.ID] = &pendingCall{line: replies}
		replies.pendingCount++
	case request.Method == "notifications/cancelled" && json.Unmarshal(request.Params, &params) == nil:
		id, _ := jsonrpc.MakeID(params.RequestID) // an ID of another type matches no call
		call := c.calls[id]
		if call != nil {
			call.isCancelled = true
		}
	}
	return nil
}

func (c *stdioConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.messages:
		return message, nil
	case <-c.ctx.Done():
		return nil, io.EOF
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *stdioConn) Write(_ context.Context, message jsonrpc.Message) error {
	text, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return c.writeLine(c.collectReply(message, text))
}

// collectReply records an outgoing message, and returns the line to send if it is complete.
func (c *stdioConn) collectReply(message jsonrpc.Message, text []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	call := &pendingCall{line: &lineReplies{}}
	if response, ok := message.(*jsonrpc.Response); ok && c.calls[response.ID] != nil {
		call = c.calls[response.ID]
		delete(c.calls, response.ID)
		call.line.pendingCount--
	}
	if !call.isCancelled {
		call.line.replies = append(call.line.replies, text)
	}
	return call.line.encodeLine()
}

func (c *stdioConn) Close() error {
	c.cancel()
	return errors.Join(c.In.Close(), c.Out.Close())
}

func (*stdioConn) SessionID() string { return "" }
