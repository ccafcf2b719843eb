package binding

import (
	"context"
	"sync"
)

// Lifetimes are the contexts that determine when a caller's changes to a runtime are undone.
type Lifetimes struct {
	Session string
	// Binding is canceled when the session no longer owns the device. It scopes breakpoints and mocks.
	Binding context.Context
	// Client is canceled with Binding, or when the calling MCP client exits. It scopes pauses and profiles.
	Client context.Context
}

// GetLifetimes returns the Lifetimes of session within bindingCtx.
func (m *Manager) GetLifetimes(bindingCtx context.Context, session Session) Lifetimes {
	lifetimes := Lifetimes{Session: session.Name, Binding: bindingCtx, Client: bindingCtx}
	if session.hasClient() {
		lifetimes.Client = m.clientContexts.getOrCreate(bindingCtx, session.Client)
		m.monitorTrigger.Fire()
	}
	return lifetimes
}

// clientContexts stores one context per MCP client and parent context. The zero value is ready to use.
type clientContexts struct {
	mu      sync.Mutex
	entries map[clientContextKey]clientContext
}

type clientContextKey struct {
	parent context.Context
	client Client
}

type clientContext struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func (c *clientContexts) getOrCreate(parent context.Context, client Client) context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := clientContextKey{parent, client}
	if entry, ok := c.entries[key]; ok {
		return entry.ctx
	}
	if c.entries == nil {
		c.entries = map[clientContextKey]clientContext{}
	}
	ctx, cancel := context.WithCancel(parent)
	c.entries[key] = clientContext{ctx, cancel}
	return ctx
}

func (c *clientContexts) isEmpty() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.entries) == 0
}

// cancelExited cancels and removes the entries whose client has exited or whose parent is canceled.
func (c *clientContexts) cancelExited(isAlive func(Client) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, entry := range c.entries {
		if entry.ctx.Err() != nil || !isAlive(key.client) {
			entry.cancel()
			delete(c.entries, key)
		}
	}
}
