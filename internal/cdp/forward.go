package cdp

import "encoding/json"

// Forward sends another client's request without waiting for the reply. Requests are written in call order, and
// onReply runs in order with the events.
func (c *Conn) Forward(method string, params json.RawMessage, onReply func(result json.RawMessage, protocolErr *Error)) error {
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.pendingRequests[id] = func(reply message) { onReply(reply.Result, reply.Error) }
	c.mu.Unlock()

	request, err := json.Marshal(struct {
		ID     int32           `json:"id"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params,omitempty"`
	}{id, method, params})
	if err != nil {
		return err
	}
	<-c.enqueueWrite(request)
	return c.Err()
}
