package dedup

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"rnws/observe/timeline"
)

// previousMessages contains the unpaired messages that earlier supervisors stored. Only their redacted text is
// available, so a message is redacted before it is compared with them.
type previousMessages struct {
	log       *timeline.Log
	lastSeq   int64
	startTime time.Time

	unreadAfterSeq int64 // the messages after this seq belong in delivered, but are not read yet; noSeq if there are none
	delivered      index
	lastPairTime   time.Time
	echoes         index
	hasReadEchoes  bool
}

// forEachMessage visits the newest maxEntries messages that match query, newest first.
func (p *previousMessages) forEachMessage(query timeline.Query, visit func(timeline.Event)) {
	query.Sources = []string{string(timeline.Console)}
	query.Kinds = []timeline.Kind{timeline.Line, timeline.Exception}
	query.Before = p.lastSeq + 1
	query.Limit = maxEntries
	if err := p.log.ForEach(context.Background(), query, visit); err != nil {
		slog.Error("failed to read the console messages of the previous supervisor, which may be stored twice", "error", err)
	}
}

// loadDelivered reads the delivered messages when the first echo arrives, because many Metros print none.
func (p *previousMessages) loadDelivered() *index {
	if p.unreadAfterSeq == noSeq {
		return &p.delivered
	}
	var entries []*entry
	p.forEachMessage(timeline.Query{After: p.unreadAfterSeq}, func(event timeline.Event) {
		if event.DeviceID != "" {
			entries = append(entries, &entry{fingerprint: newFingerprint(event), addedTime: p.startTime, seq: event.Seq - 1})
		}
	})
	for _, message := range slices.Backward(entries) {
		p.delivered.addEntry(message)
	}
	p.unreadAfterSeq = noSeq
	return &p.delivered
}

// getDeliveredAfterSeq returns a seq lower than that of every delivered message that has no echo yet, or noSeq.
func (p *previousMessages) getDeliveredAfterSeq() int64 {
	if oldestMessage := p.delivered.getOldest(); oldestMessage != nil {
		return oldestMessage.seq
	}
	return p.unreadAfterSeq
}

// loadEchoes reads the stored echoes the first time that since is early enough to match one of them.
func (p *previousMessages) loadEchoes(since time.Time) *index {
	if since.After(p.startTime) {
		return &index{}
	}
	if !p.hasReadEchoes {
		p.hasReadEchoes = true
		var entries []*entry
		p.forEachMessage(timeline.Query{WithoutDevice: true}, func(event timeline.Event) {
			entries = append(entries, &entry{fingerprint: newFingerprint(event), addedTime: event.Time})
		})
		slices.Reverse(entries)
		slices.SortStableFunc(entries, func(a, b *entry) int { return a.addedTime.Compare(b.addedTime) })
		for _, echo := range entries {
			p.echoes.addEntry(echo)
		}
	}
	return &p.echoes
}

func (p *previousMessages) newRedactedFingerprint(event timeline.Event) fingerprint {
	event.Text = p.log.Redactor().Text(event.Text)
	return newFingerprint(event)
}

func (p *previousMessages) takeExactEcho(message timeline.Event, since time.Time) bool {
	echoes := p.loadEchoes(since)
	return len(filterSince(echoes.entries, since)) > 0 && echoes.takeExact(p.newRedactedFingerprint(message), since) != nil
}

// takeSimilarEcho removes the echo that most resembles message, if its score exceeds minScore.
func (p *previousMessages) takeSimilarEcho(message timeline.Event, since time.Time, minScore float64) bool {
	echoes := p.loadEchoes(since)
	if len(filterSince(echoes.entries, since)) == 0 {
		return false
	}
	echo, score := echoes.findEcho(p.newRedactedFingerprint(message), since)
	if score > minScore {
		echoes.deleteEntry(echo)
	}
	return score > minScore
}

func (p *previousMessages) takeExactDelivered(echo timeline.Event) bool {
	if len(p.loadDelivered().entries) == 0 || p.delivered.takeExact(p.newRedactedFingerprint(echo), time.Time{}) == nil {
		return false
	}
	p.lastPairTime = time.Now()
	return true
}

func (p *previousMessages) findDelivered(echo timeline.Event) *entry {
	if len(p.loadDelivered().entries) == 0 {
		return nil
	}
	message, _ := p.delivered.findDelivered(p.newRedactedFingerprint(echo))
	return message
}

func (p *previousMessages) takeSimilarDelivered(echo timeline.Event) bool {
	message := p.findDelivered(echo)
	if message != nil {
		p.delivered.deleteEntry(message)
		p.lastPairTime = time.Now()
	}
	return message != nil
}

func (p *previousMessages) expireDelivered(now time.Time) {
	if now.Sub(p.lastPairTime) > deliveredTTL {
		p.delivered = index{}
		p.unreadAfterSeq = noSeq
	}
}
