package dedup

import (
	"cmp"
	"slices"
	"time"

	"rnws/observe/timeline"
)

// maxCandidates bounds how many messages with one headline are compared. Both streams are in
// order, so a message's counterpart is among the oldest.
const maxCandidates = 64

// bucketCount limits the size of an index's maps. A map entry for each key would take more memory than the entries.
const bucketCount = 4096

// entry is a message that has no counterpart yet.
type entry struct {
	fingerprint
	id        int64 // insertion order within its index
	addedTime time.Time
	seq       int64           // for a delivered message, a seq lower than that of its event
	event     *timeline.Event // set only for an echo that is not stored yet
}

// index stores entries in order of arrival, and finds them by exactKey or headlineKey. The zero value is empty.
type index struct {
	lastID     int64
	entries    []*entry
	byExact    buckets
	byHeadline buckets
}

// buckets groups entries by their key modulo bucketCount, in order of arrival.
type buckets map[uint64][]*entry

func (b buckets) addEntry(key uint64, e *entry) { b[key%bucketCount] = append(b[key%bucketCount], e) }

func (b buckets) deleteEntry(key uint64, e *entry) {
	if len(b[key%bucketCount]) == 1 {
		delete(b, key%bucketCount)
	} else {
		b[key%bucketCount] = removeEntry(b[key%bucketCount], e)
	}
}

// listSince returns the entries of key's bucket that were added at or after since. Some may have other keys.
func (b buckets) listSince(key uint64, since time.Time) []*entry {
	return filterSince(b[key%bucketCount], since)
}

func (x *index) addEntry(e *entry) {
	x.lastID++
	e.id = x.lastID
	x.entries = append(x.entries, e)
	if x.byExact != nil {
		x.addToBuckets(e)
	}
}

func (x *index) addToBuckets(e *entry) {
	x.byExact.addEntry(e.exactKey, e)
	x.byHeadline.addEntry(e.headlineKey, e)
}

// ensureBuckets builds the buckets at the first search. If Metro prints no echoes, no search ever runs.
func (x *index) ensureBuckets() {
	if x.byExact != nil || len(x.entries) == 0 {
		return
	}
	x.byExact, x.byHeadline = buckets{}, buckets{}
	for _, e := range x.entries {
		x.addToBuckets(e)
	}
}

func (x *index) deleteEntry(e *entry) {
	x.entries = removeEntry(x.entries, e)
	if len(x.entries) == 0 {
		*x = index{} // releases the memory of a burst
	} else if x.byExact != nil {
		x.byExact.deleteEntry(e.exactKey, e)
		x.byHeadline.deleteEntry(e.headlineKey, e)
	}
}

// removeEntry shifts the shorter side of entries, so that removal near either end takes constant time.
func removeEntry(entries []*entry, e *entry) []*entry {
	i, _ := slices.BinarySearchFunc(entries, e.id, func(candidate *entry, id int64) int { return cmp.Compare(candidate.id, id) })
	if i > len(entries)/2 {
		return slices.Delete(entries, i, i+1)
	}
	copy(entries[1:], entries[:i])
	entries[0] = nil
	return entries[1:]
}

// getOldest returns nil if the index is empty.
func (x *index) getOldest() *entry {
	if len(x.entries) == 0 {
		return nil
	}
	return x.entries[0]
}

func filterSince(entries []*entry, since time.Time) []*entry {
	i, _ := slices.BinarySearchFunc(entries, since, func(e *entry, t time.Time) int { return e.addedTime.Compare(t) })
	return entries[i:]
}

// takeExact removes and returns the oldest entry that has messageFingerprint's exactKey and was added at or after
// since. It returns nil if there is none.
func (x *index) takeExact(messageFingerprint fingerprint, since time.Time) *entry {
	x.ensureBuckets()
	for _, e := range x.byExact.listSince(messageFingerprint.exactKey, since) {
		if e.exactKey == messageFingerprint.exactKey {
			x.deleteEntry(e)
			return e
		}
	}
	return nil
}

// findBest returns the highest-scoring entry that has headlineKey and was added at or after since, and its score. If
// every score is negative, it returns nil and -1.
func (x *index) findBest(headlineKey uint64, since time.Time, getScore func(fingerprint) float64) (bestEntry *entry, bestScore float64) {
	x.ensureBuckets()
	bestScore = -1
	candidateCount := 0
	for _, e := range x.byHeadline.listSince(headlineKey, since) {
		if e.headlineKey != headlineKey {
			continue
		}
		if score := getScore(e.fingerprint); score > bestScore {
			bestEntry, bestScore = e, score
		}
		candidateCount++
		if candidateCount == maxCandidates {
			break
		}
	}
	return bestEntry, bestScore
}

// findEcho returns the echo that is most similar to delivered, and its score. See findBest.
func (x *index) findEcho(delivered fingerprint, since time.Time) (*entry, float64) {
	return x.findBest(delivered.headlineKey, since, func(echo fingerprint) float64 { return getSimilarity(echo, delivered) })
}

// findDelivered returns the delivered message that is most similar to echo, and its score. See findBest.
func (x *index) findDelivered(echo fingerprint) (*entry, float64) {
	return x.findBest(echo.headlineKey, time.Time{}, func(delivered fingerprint) float64 { return getSimilarity(echo, delivered) })
}
