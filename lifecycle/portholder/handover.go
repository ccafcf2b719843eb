package portholder

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"rnws/internal/panics"
	"rnws/lifecycle/preload"
	"rnws/locks"
)

// offer is the Offer type of lifecycle/preload/listen.cjs.
type offer struct {
	Port        int    `json:"port"`
	SocketPath  string `json:"socketPath,omitempty"`
	ControlPort int    `json:"controlPort,omitempty"` // replaces SocketPath on Windows
}

// OfferHandover lets the preload of the next Metro take over the held port, until withdraw is called.
//
// The preload connects to a control socket when Metro listens. The Holder sends the listening socket, waits until the
// preload acknowledges it by closing its output, stops accepting, and closes the control connection. Connections that
// arrive in between wait in the socket's backlog.
func (h *Holder) OfferHandover() (withdraw func(), err error) {
	h.mu.Lock()
	held := h.held
	h.mu.Unlock()
	if held == nil {
		return func() {}, nil
	}
	control, content, removeSocket, err := listenForHandover(h.stateDir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(h.ctx)
	var task panics.Group
	withdraw = func() {
		cancel()
		_ = control.Close()
		task.Wait()
		h.removeOffer()
		removeSocket()
	}
	content.Port = held.port
	data, _ := json.Marshal(content) // strings and integers always encode
	path := preload.GetHandoverPath(h.stateDir)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		withdraw()
		return nil, err
	}
	task.Go(func() {
		conn, err := control.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		if sendListener(conn, held.listener) == nil {
			_, _ = io.Copy(io.Discard, conn) // an error means that the preload's process has exited
		}
		h.removeOffer()
		h.Release()
	})
	return withdraw, nil
}

// removeOffer ignores a failure, because the preload binds the port itself if no Holder responds to an offer.
func (h *Holder) removeOffer() { _ = locks.RemoveFile(preload.GetHandoverPath(h.stateDir)) }

// handoverByte is the message that carries the listening socket.
var handoverByte = []byte{1}
