package timeline

import (
	"context"
	"sync"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/internal/redact"
	"rnws/internal/syncutil"
	"rnws/internal/textfmt"
	"rnws/workspace"
	"rnws/workspace/store"
)

// ErrNotStored reports a failed write, for example on a full disk.
var ErrNotStored = apierror.Define("STORE_WRITE_FAILED", "Events could not be written to the project's store.", "check that rnws's state directory is writable and has free space, then try again")

const (
	// maxQueuedBytes is the queue size at which Append blocks, which bounds memory use under heavy logging.
	maxQueuedBytes = 1 << 20
	// callBatchDelay batches Call events, so that writing them adds no latency to the calls.
	callBatchDelay = 50 * time.Millisecond
)

// Cursor is the position up to which one producer's output is stored. It is committed in the same
// transaction as the events, so no event is duplicated or skipped after a crash.
type Cursor struct {
	Origin   string
	Position int64
}

// batch is the content of one write transaction.
type batch struct {
	events    []Event
	values    map[string]int64 // cursor positions and Integer values, by key
	sizeBytes int
	isUrgent  bool          // the batch contains data other than Call events
	dequeued  chan struct{} // closed when the writer starts on the batch
	done      chan struct{} // closed after the write, once err is set
	err       error
}

func newBatch() *batch {
	return &batch{values: map[string]int64{}, dequeued: make(chan struct{}), done: make(chan struct{})}
}

func (b *batch) isEmpty() bool { return len(b.events) == 0 && len(b.values) == 0 }

// Log is one project's timeline. Any goroutine may append, and a single goroutine writes.
type Log struct {
	redactor     redact.Redactor
	tables       *tables
	writeTrigger syncutil.Trigger
	batchTimer   *time.Timer
	written      syncutil.Signal
	writerDone   chan struct{}

	mu            sync.Mutex // guards the fields below
	queuedBatch   *batch
	inFlightBatch *batch
	retention     workspace.Retention
	isClosed      bool
}

// Open opens the timeline in a project's store and starts its writer.
func Open(db *store.DB, retention workspace.Retention) (*Log, error) {
	tables, err := openTables(db)
	if err != nil {
		return nil, store.ErrUnreadable.New("cannot read the timeline: %w", err).WithNext("rnws shutdown")
	}
	l := &Log{
		tables: tables, retention: retention, queuedBatch: newBatch(),
		writeTrigger: syncutil.NewTrigger(), writerDone: make(chan struct{}),
	}
	l.batchTimer = time.AfterFunc(0, l.writeTrigger.Fire)
	go l.runWriter()
	return l, nil
}

// Close writes the queued events and stops the writer. Later events are dropped.
func (l *Log) Close() {
	l.mu.Lock()
	l.isClosed = true
	l.batchTimer.Stop()
	l.mu.Unlock()
	l.writeTrigger.Fire()
	<-l.writerDone
}

// SetRetention sets the age and size limits that apply from the next write.
func (l *Log) SetRetention(retention workspace.Retention) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retention = retention
}

// Append redacts events and queues them in order.
func (l *Log) Append(events ...Event) { l.enqueue(events, "", 0) }

// AppendAndWait is like Append, but blocks until the events are committed.
func (l *Log) AppendAndWait(events ...Event) error { return l.enqueue(events, "", 0)() }

// AppendWithCursor is like Append, and also stores cursor. waitUntilStored blocks until both are committed.
func (l *Log) AppendWithCursor(cursor Cursor, events ...Event) (waitUntilStored func() error) {
	return l.enqueue(events, cursor.Origin, cursor.Position)
}

// GetCursor returns the position of origin's cursor, including a queued update. ok is false if it has none.
func (l *Log) GetCursor(origin string) (position int64, ok bool) { return l.loadKey(origin) }

// NextWrite returns a channel that is closed after the next write, when new events may be readable.
func (l *Log) NextWrite() <-chan struct{} { return l.written.Next() }

// enqueue adds events to the next transaction, together with value under key unless key is empty.
func (l *Log) enqueue(events []Event, key string, value int64) (waitUntilStored func() error) {
	now := time.Now()
	isUrgent := key != ""
	sizeBytes := 0
	acceptedEvents := events[:0]
	for _, event := range events {
		switch {
		case l.consumeSecureField(event):
			continue
		case event.Kind == Call:
			event.Time = now // the writer redacts and sanitizes the event, so that the call is not delayed
		default:
			event = l.redactEvent(event).sanitize(now)
			isUrgent = true
		}
		acceptedEvents = append(acceptedEvents, event)
		sizeBytes += event.estimateSize()
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	for l.queuedBatch.sizeBytes > maxQueuedBytes && !l.isClosed {
		dequeued := l.queuedBatch.dequeued
		l.mu.Unlock()
		l.writeTrigger.Fire()
		<-dequeued
		l.mu.Lock()
	}
	if l.isClosed {
		return func() error { return ErrNotStored.New("the store is closed") }
	}
	batch := l.queuedBatch
	if isUrgent {
		batch.isUrgent = true
		l.writeTrigger.Fire()
	} else if batch.isEmpty() {
		l.batchTimer.Reset(callBatchDelay)
	}
	batch.events = append(batch.events, acceptedEvents...)
	batch.sizeBytes += sizeBytes
	if key != "" {
		batch.values[key] = value
	}
	return func() error {
		<-batch.done
		return batch.err
	}
}

// loadKey returns the latest value under key, whether it is queued, being written or committed.
func (l *Log) loadKey(key string) (int64, bool) {
	l.mu.Lock()
	value, ok := l.queuedBatch.values[key]
	if !ok && l.inFlightBatch != nil {
		value, ok = l.inFlightBatch.values[key]
	}
	l.mu.Unlock()
	if ok {
		return value, true
	}
	return l.tables.readValue(key)
}

// flush waits until the events appended so far are readable. It waits for Call events only if includeCalls is true.
func (l *Log) flush(ctx context.Context, includeCalls bool) error {
	var lastBatch *batch
	l.mu.Lock()
	for _, batch := range []*batch{l.inFlightBatch, l.queuedBatch} {
		if batch != nil && (batch.isUrgent || includeCalls && !batch.isEmpty()) {
			lastBatch = batch
		}
	}
	l.mu.Unlock()
	if lastBatch == nil {
		return nil
	}
	l.writeTrigger.Fire()
	select {
	case <-lastBatch.done:
		return nil // a failed write is recorded as a gap, and must not fail reads of stored events
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Log) runWriter() {
	defer close(l.writerDone)
	var (
		lostEventCount int
		lastWriteErr   error
	)
	pruner := pruner{tables: l.tables}
	scrubber := scrubber{tables: l.tables}
	for range l.writeTrigger {
		l.mu.Lock()
		batch := l.queuedBatch
		isClosed := l.isClosed
		retention := l.retention
		l.inFlightBatch = batch
		l.queuedBatch = newBatch()
		l.mu.Unlock()
		close(batch.dequeued)

		events := batch.events
		l.sanitizeCallEvents(events)
		if lostEventCount > 0 {
			gap := NewGap("%s could not be stored: %v", textfmt.FormatCount(lostEventCount, "event"), lastWriteErr)
			events = append([]Event{gap.sanitize(time.Now())}, events...)
		}
		if err := l.tables.db.WithConnections(panics.Wrap(func() error { return l.tables.insertBatch(events, batch.values) })); err != nil {
			lostEventCount += len(batch.events)
			lastWriteErr = err
			batch.err = ErrNotStored.New("cannot write to the store: %w", err).WithNext("free disk space, or run rnws gc")
		} else {
			lostEventCount = 0
		}
		_ = panics.Catch(scrubber.scrubIfDue)

		l.mu.Lock()
		l.inFlightBatch = nil
		l.mu.Unlock()
		l.written.Broadcast()
		close(batch.done)
		if isClosed {
			return
		}
		_ = panics.Catch(func() { pruner.pruneIfDue(batch.sizeBytes, retention) })
	}
}

// sanitizeCallEvents redacts and sanitizes the Call events in place, which enqueue leaves to the writer.
func (l *Log) sanitizeCallEvents(events []Event) {
	for i, event := range events {
		if event.Kind != Call {
			continue
		}
		if err := panics.Catch(func() { events[i] = l.redactEvent(event).sanitize(event.Time) }); err != nil {
			events[i] = NewGap("the record of a call could not be stored").sanitize(event.Time)
		}
	}
}
