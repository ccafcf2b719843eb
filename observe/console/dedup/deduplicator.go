// Package dedup stores each console message once, although it can arrive twice: delivered by the
// script in a runtime, and as an echo in Metro's output, which does not name a device.
//
// Messages are paired one to one by their text. The script's record is preferred, so an echo waits
// for it. An echo without a counterpart is stored, as when an app crashes before rnws attaches.
package dedup

import (
	"context"
	"slices"
	"sync"
	"time"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

const (
	// echoDelay is how long an echo waits for its runtime to be listed, attached and located.
	echoDelay = 6 * time.Second
	// deliveredTTL is how long a delivered message waits for its echo while no earlier message is being paired.
	deliveredTTL = 30 * time.Second
	// clockTolerance covers the difference between a device's clock and the host's that is not corrected.
	clockTolerance = 3 * time.Second
	tickInterval   = 500 * time.Millisecond

	maxEntries      = 100_000 // the maximum size of each index
	maxPendingBytes = 16 << 20
)

// Deduplicator pairs one project's echoes with its runtimes' messages.
type Deduplicator struct {
	log      *timeline.Log
	resolved syncutil.Signal // signals that pending echoes were paired or stored

	mu                  sync.Mutex // guards the fields below
	pending             index      // echoes that are not stored yet
	pendingBytes        int
	stored              index     // echoes whose message a backlog can still deliver
	delivered           index     // messages whose echo has not arrived
	lastPairTime        time.Time // when an echo was last paired with an entry of delivered
	lastPairedEntryTime time.Time // the addedTime of that entry
	previous            previousMessages
	checkpoint          checkpoint
	timer               *time.Timer // nil while no entry is waiting
	isClosed            bool
}

// New returns a Deduplicator that stores echoes in log. It resumes from the checkpoint of the previous supervisor.
func New(log *timeline.Log) *Deduplicator {
	d := &Deduplicator{log: log}
	d.restoreCheckpoint()
	return d
}

// Close stores the pending echoes that have no counterpart.
func (d *Deduplicator) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isClosed = true
	if d.timer != nil {
		d.timer.Stop()
	}
	d.resolvePending(time.Now())
	d.saveCheckpoint()
}

// AddEcho processes a console message from Metro's output.
func (d *Deduplicator) AddEcho(event timeline.Event) {
	messageFingerprint := newFingerprint(event)
	d.mu.Lock()
	defer d.mu.Unlock()
	event.Time = time.Now()
	d.scheduleTick()
	if d.previous.takeExactDelivered(event) {
		return
	}
	if message := d.delivered.takeExact(messageFingerprint, time.Time{}); message != nil {
		d.recordProgress(message)
		return
	}
	d.pending.addEntry(&entry{fingerprint: messageFingerprint, addedTime: event.Time, event: &event})
	d.pendingBytes += len(event.Text)
	for d.pendingBytes > maxPendingBytes || len(d.pending.entries) > maxEntries {
		d.resolvePending(d.pending.getOldest().addedTime)
	}
}

// FilterDelivered returns the events that a runtime has delivered, except the messages that are already stored as
// echoes. It modifies events.
func (d *Deduplicator) FilterDelivered(events []timeline.Event) []timeline.Event {
	fingerprints := make([]fingerprint, len(events))
	var unpairedIndexes []int
	for i, event := range events {
		if isConsoleMessage(event) {
			fingerprints[i] = newFingerprint(event)
			unpairedIndexes = append(unpairedIndexes, i)
		}
	}
	if len(unpairedIndexes) == 0 {
		return events
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	isStored := make([]bool, len(events))
	unpairedIndexes = slices.DeleteFunc(unpairedIndexes, func(i int) bool {
		since := getEarliestEchoTime(events[i])
		isStored[i] = d.previous.takeExactEcho(events[i], since) || d.stored.takeExact(fingerprints[i], since) != nil
		return isStored[i] || d.discardPending(d.pending.takeExact(fingerprints[i], since))
	})
	for _, i := range unpairedIndexes {
		isStored[i] = d.takeSimilarStored(events[i], fingerprints[i])
		if !isStored[i] {
			d.addDelivered(fingerprints[i])
		}
	}
	d.resolved.Broadcast()

	unstoredEvents := events[:0]
	for i, event := range events {
		if !isStored[i] {
			unstoredEvents = append(unstoredEvents, event)
		}
	}
	return unstoredEvents
}

// WaitForErrors blocks until each error that Metro has echoed so far is in the timeline, as an echo or as a delivered
// message, or until ctx ends.
func (d *Deduplicator) WaitForErrors(ctx context.Context) {
	for startTime := time.Now(); ctx.Err() == nil; {
		resolved := d.resolved.Next()
		d.mu.Lock()
		isWaiting := slices.ContainsFunc(d.pending.entries, func(echo *entry) bool {
			return echo.event.Level == timeline.Error && !echo.addedTime.After(startTime) && !d.hasCandidate(echo)
		})
		d.mu.Unlock()
		if !isWaiting {
			return
		}
		select {
		case <-resolved:
		case <-ctx.Done():
		}
	}
}

func isConsoleMessage(event timeline.Event) bool {
	return event.Source == timeline.Console && (event.Kind == timeline.Line || event.Kind == timeline.Exception)
}

// getEarliestEchoTime returns the earliest time at which an echo of message can have been read.
func getEarliestEchoTime(message timeline.Event) time.Time {
	logTime := message.Time
	if now := time.Now(); logTime.IsZero() || logTime.After(now) {
		logTime = now
	}
	return logTime.Add(-clockTolerance)
}

// takeSimilarStored removes the stored echo that is most similar to message, unless a pending echo is at least as
// similar. It reports whether it removed one.
func (d *Deduplicator) takeSimilarStored(message timeline.Event, messageFingerprint fingerprint) bool {
	since := getEarliestEchoTime(message)
	_, pendingScore := d.pending.findEcho(messageFingerprint, since)
	echo, storedScore := d.stored.findEcho(messageFingerprint, since)
	if d.previous.takeSimilarEcho(message, since, max(pendingScore, storedScore)) {
		return true
	}
	if storedScore > pendingScore {
		d.stored.deleteEntry(echo)
	}
	return storedScore > pendingScore
}

func (d *Deduplicator) addDelivered(messageFingerprint fingerprint) {
	if len(d.delivered.entries) == maxEntries {
		d.delivered.deleteEntry(d.delivered.getOldest())
	}
	d.delivered.addEntry(&entry{fingerprint: messageFingerprint, addedTime: time.Now(), seq: d.log.LatestSeq()})
	if d.checkpoint.deliveredAfterSeq == noSeq {
		d.saveCheckpoint()
	}
	d.scheduleTick()
}

// discardPending subtracts the size of an echo that was removed from d.pending. It returns false if echo is nil.
func (d *Deduplicator) discardPending(echo *entry) bool {
	if echo != nil {
		d.pendingBytes -= len(echo.event.Text)
	}
	return echo != nil
}

func (d *Deduplicator) recordProgress(pairedMessage *entry) {
	d.lastPairTime = time.Now()
	d.lastPairedEntryTime = pairedMessage.addedTime
}

func (d *Deduplicator) hasCandidate(echo *entry) bool {
	message, _ := d.delivered.findDelivered(echo.fingerprint)
	return message != nil || d.previous.findDelivered(*echo.event) != nil
}

// resolvePending pairs or stores each echo that was added up to cutoff. Pairing by headline is deferred until now so
// that exact matches, and all competing echoes, have arrived.
func (d *Deduplicator) resolvePending(cutoff time.Time) {
	var unpairedEchoes []timeline.Event
	for echo := d.pending.getOldest(); echo != nil && !echo.addedTime.After(cutoff); echo = d.pending.getOldest() {
		message, score := d.delivered.findDelivered(echo.fingerprint)
		if message != nil {
			if betterEcho, otherScore := d.pending.findEcho(message.fingerprint, time.Time{}); otherScore > score {
				echo = betterEcho
			}
			d.delivered.deleteEntry(message)
			d.recordProgress(message)
		}
		d.pending.deleteEntry(echo)
		d.discardPending(echo)
		if message == nil && !d.previous.takeSimilarDelivered(*echo.event) {
			unpairedEchoes = append(unpairedEchoes, *echo.event)
			d.addStored(echo)
		}
	}
	if len(unpairedEchoes) > 0 {
		d.log.Append(unpairedEchoes...)
	}
	d.resolved.Broadcast()
}

func (d *Deduplicator) addStored(echo *entry) {
	if len(d.stored.entries) == maxEntries {
		d.stored.deleteEntry(d.stored.getOldest())
	}
	d.stored.addEntry(&entry{fingerprint: echo.fingerprint, addedTime: echo.addedTime})
}

// expireDelivered removes the messages that Metro will not echo, because its output is already past them or has
// stopped.
func (d *Deduplicator) expireDelivered(now time.Time) {
	cutoff := now.Add(-deliveredTTL)
	if d.lastPairTime.After(cutoff) {
		cutoff = d.lastPairedEntryTime.Add(-deliveredTTL)
	}
	for message := d.delivered.getOldest(); message != nil && message.addedTime.Before(cutoff); message = d.delivered.getOldest() {
		d.delivered.deleteEntry(message)
	}
}

func (d *Deduplicator) scheduleTick() {
	if d.timer == nil && !d.isClosed {
		d.timer = time.AfterFunc(tickInterval, func() { _ = panics.Catch(d.processTick) })
	}
}

func (d *Deduplicator) processTick() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isClosed {
		return
	}
	d.timer = nil
	now := time.Now()
	d.resolvePending(now.Add(-echoDelay))
	d.expireDelivered(now)
	d.previous.expireDelivered(now)
	d.saveCheckpoint()
	if len(d.pending.entries)+len(d.delivered.entries) > 0 || d.previous.getDeliveredAfterSeq() != noSeq {
		d.scheduleTick()
	}
}

// Keys of the timeline.Integer values that store a checkpoint.
const (
	deliveredSeqKey  = "dedup:delivered-after"
	unstoredCountKey = "dedup:unstored-echoes"
)

const noSeq = -1

// checkpoint is the state that the next supervisor needs if this one exits now. It is stored only after a pairing, so
// it is never committed before the echo's position in Metro's output.
type checkpoint struct {
	deliveredAfterSeq int64 // messages after this seq may have an unread echo; noSeq if none has
	unstoredEchoCount int64 // pending echoes without a candidate
}

func (d *Deduplicator) restoreCheckpoint() {
	now := time.Now()
	d.previous = previousMessages{log: d.log, lastSeq: d.log.LatestSeq(), startTime: now, lastPairTime: now, unreadAfterSeq: noSeq}
	d.checkpoint.deliveredAfterSeq = noSeq
	d.checkpoint.unstoredEchoCount, _ = d.log.Integer(unstoredCountKey).Load()
	if echoCount := d.checkpoint.unstoredEchoCount; echoCount > 0 {
		d.log.Append(timeline.NewGap("the last supervisor ended before it stored %s that only Metro had printed", textfmt.FormatCount(int(echoCount), "console message")))
	}
	if seq, isSaved := d.log.Integer(deliveredSeqKey).Load(); isSaved && seq != noSeq {
		d.checkpoint.deliveredAfterSeq = seq
		d.previous.unreadAfterSeq = seq
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.saveCheckpoint()
	d.scheduleTick()
}

func (d *Deduplicator) saveCheckpoint() {
	newCheckpoint := checkpoint{deliveredAfterSeq: d.previous.getDeliveredAfterSeq()}
	if oldestMessage := d.delivered.getOldest(); oldestMessage != nil && newCheckpoint.deliveredAfterSeq == noSeq {
		newCheckpoint.deliveredAfterSeq = oldestMessage.seq
	}
	// A more recent echo has most likely arrived just before its runtime's message.
	cutoff := time.Now().Add(-tickInterval)
	for _, echo := range d.pending.entries {
		if echo.addedTime.Before(cutoff) && !d.hasCandidate(echo) {
			newCheckpoint.unstoredEchoCount++
		}
	}
	if newCheckpoint.deliveredAfterSeq != d.checkpoint.deliveredAfterSeq {
		d.log.Integer(deliveredSeqKey).Store(newCheckpoint.deliveredAfterSeq)
	}
	if newCheckpoint.unstoredEchoCount != d.checkpoint.unstoredEchoCount {
		d.log.Integer(unstoredCountKey).Store(newCheckpoint.unstoredEchoCount)
	}
	d.checkpoint = newCheckpoint
}
