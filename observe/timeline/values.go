package timeline

// Integer is a named int64 that persists across supervisors. It is committed in order with the
// events, and is deleted if it is not stored again within cursorTTL.
type Integer struct {
	log *Log
	key string
}

// Integer returns the persistent integer named key. Keys and cursor origins share one namespace.
func (l *Log) Integer(key string) Integer { return Integer{log: l, key: key} }

// Load returns the latest value, including one that is still queued. ok is false if none was stored.
func (i Integer) Load() (value int64, ok bool) { return i.log.loadKey(i.key) }

// Store queues value. waitUntilStored blocks until it is committed.
func (i Integer) Store(value int64) (waitUntilStored func() error) {
	return i.log.enqueue(nil, i.key, value)
}

// Marker is a named boolean flag that persists across supervisors. It cannot be cleared, but expires like an Integer.
type Marker struct{ value Integer }

// Marker returns the persistent marker named key.
func (l *Log) Marker(key string) Marker { return Marker{l.Integer(key)} }

// Set queues the marker for storage.
func (m Marker) Set() { m.value.Store(0) }

// IsSet reports whether Set has been called, by this supervisor or an earlier one.
func (m Marker) IsSet() bool {
	_, ok := m.value.Load()
	return ok
}
