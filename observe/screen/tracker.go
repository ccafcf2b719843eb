package screen

import (
	"strconv"
	"sync"
	"time"

	"rnws/devices"
	"rnws/observe/timeline"
)

// Tracker stores a project's screen state across calls: the element refs and the last snapshot shown to each session.
type Tracker struct {
	log *timeline.Log // persists the ref counter across supervisor restarts

	barLayouts barLayoutCache

	mu                sync.Mutex        // guards the fields below
	refs              map[string]string // keyed by element identity
	nativeRefs        map[string]bool   // the refs of elements that only a native tree contains
	lastRefNumber     int64
	reservedRefNumber int64
	lastShown         map[viewerKey]*Snapshot
	loadingIntervals  map[devices.DeviceKey]loadingInterval
}

type viewerKey struct {
	session string
	device  devices.DeviceKey
}

// loadingInterval is a period in which a loading screen has not changed.
type loadingInterval struct {
	snapshot  *Snapshot
	startTime time.Time
}

const refCounterKey = "screen-refs"

// NewTracker returns a Tracker whose ref numbers continue after those reserved in log.
func NewTracker(log *timeline.Log) *Tracker {
	refNumber, _ := log.Integer(refCounterKey).Load()
	return &Tracker{log: log, lastRefNumber: refNumber, reservedRefNumber: refNumber, lastShown: map[viewerKey]*Snapshot{}, loadingIntervals: map[devices.DeviceKey]loadingInterval{}}
}

// assignRefs sets each element's Ref and Parent, and passes the content of secure fields to the redactor.
func (t *Tracker) assignRefs(snapshot *Snapshot) {
	const maxRefs = 100_000
	const reservationSize = 200
	t.mu.Lock()
	defer t.mu.Unlock()
	previousRefs := t.refs
	if t.refs == nil || len(t.refs) > maxRefs {
		t.refs = map[string]string{}
		t.nativeRefs = map[string]bool{}
	}
	for i := range snapshot.Elements {
		element := &snapshot.Elements[i]
		element.Ref = previousRefs[element.identity]
		if element.Ref == "" {
			t.lastRefNumber++
			element.Ref = "e" + strconv.FormatInt(t.lastRefNumber, 10)
		}
		t.refs[element.identity] = element.Ref
		if element.parentIndex >= 0 {
			element.Parent = snapshot.Elements[element.parentIndex].Ref
		}
		if element.Origin == FromNative {
			t.nativeRefs[element.Ref] = true
		}
		if t.log != nil && element.hasSecureText() {
			t.log.Redactor().ObserveSecureField(element.Value)
		}
	}
	if t.log != nil && t.lastRefNumber > t.reservedRefNumber {
		t.reservedRefNumber = t.lastRefNumber + reservationSize
		_ = t.log.Integer(refCounterKey).Store(t.reservedRefNumber)() // the log reports its own failures
	}
}

func (t *Tracker) isNativeRef(ref string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.nativeRefs[ref]
}

// swapLastShown stores snapshot for key, and returns the previous snapshot or nil.
func (t *Tracker) swapLastShown(key viewerKey, snapshot *Snapshot) *Snapshot {
	const maxViewers = 32
	t.mu.Lock()
	defer t.mu.Unlock()
	previous := t.lastShown[key]
	if previous == nil && len(t.lastShown) >= maxViewers {
		clear(t.lastShown)
	}
	t.lastShown[key] = snapshot
	return previous
}

// trackLoading returns how long device has shown this same loading screen. It resets the interval unless isLoading is
// set.
func (t *Tracker) trackLoading(device devices.DeviceKey, snapshot *Snapshot, isLoading bool) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !isLoading {
		delete(t.loadingIntervals, device)
		return 0
	}
	if interval, ok := t.loadingIntervals[device]; ok && interval.snapshot.runID == snapshot.runID && interval.snapshot.IsSameAs(snapshot) {
		return time.Since(interval.startTime)
	}
	t.loadingIntervals[device] = loadingInterval{snapshot, time.Now()}
	return 0
}
