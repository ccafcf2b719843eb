package console

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/observe/timeline/timelinetest"
)

func TestReceiverStoresEachEntryOnceOrCountsItInAGap(t *testing.T) {
	formatGap := func(lostCount int) string {
		return textfmt.FormatAgreement(lostCount, "console message was", "console messages were") + " lost while rnws was not attached"
	}
	log := timelinetest.Open(t)
	rapid.Check(t, func(t *rapid.T) {
		startSeq := log.LatestSeq()
		receiver := NewReceiver(log, NewEchoRecorder(log), nil)
		receiver.SetDevice(devices.Device{ID: "phone"})
		backlog := Backlog{RunID: "run"}
		receiver.StartBuffering()

		// During an attach, a batch can be in the backlog, arrive through the binding, both, or be lost.
		var expected []string
		lostCount := 0
		for range rapid.IntRange(1, 8).Draw(t, "batchCount") {
			batch := Batch{RunID: "run", FirstNumber: backlog.LastSent + 1}
			isInBacklog := rapid.Bool().Draw(t, "isInBacklog")
			isReceived := rapid.Bool().Draw(t, "isReceived")
			if (isInBacklog || isReceived) && lostCount > 0 {
				expected = append(expected, formatGap(lostCount))
				lostCount = 0
			}
			for range rapid.IntRange(1, 3).Draw(t, "entryCount") {
				backlog.LastSent++
				text := strconv.FormatInt(backlog.LastSent, 10)
				batch.Entries = append(batch.Entries, []any{0, "info", text})
				if isInBacklog || isReceived {
					expected = append(expected, text)
				} else {
					lostCount++
				}
			}
			if isInBacklog {
				backlog.Batches = append(backlog.Batches, batch)
			}
			if isReceived {
				payload, _ := json.Marshal(batch)
				receiver.Receive(string(payload))
			}
		}
		if lostCount > 0 {
			expected = append(expected, formatGap(lostCount))
		}
		receiver.Receive(`{"load":"another","first":1,"entries":[[0,"info","from another run"]]}`)
		receiver.Receive(rapid.String().Draw(t, "invalidPayload"))
		receiver.Flush(backlog, 0, nil)

		if got := timelinetest.ReadTexts(log, startSeq); !slices.Equal(got, expected) {
			t.Fatalf("stored texts = %q, expected %q", got, expected)
		}
	})
}

func TestReplacedRunIsCompletedWithoutDuplicates(t *testing.T) {
	log := timelinetest.Open(t)
	storedBatch := Batch{RunID: "replaced", FirstNumber: 1, Entries: [][]any{{0, "info", "stored"}}}
	missedBatch := Batch{RunID: "replaced", FirstNumber: 2, Entries: [][]any{{0, "info", "missed"}}}
	backlog := Backlog{RunID: "replaced", LastSent: 2, Batches: []Batch{storedBatch, missedBatch}}
	receiver := NewReceiver(log, NewEchoRecorder(log), nil)
	if receiver.CompleteReplacedRun(backlog, devices.Device{}) {
		t.Error("CompleteReplacedRun() = true for a run that was never recorded, expected false")
	}
	waitUntilStored := func() {
		_, wait := receiver.GetProgress()
		if err := wait(); err != nil {
			t.Fatal(err)
		}
	}
	receiver.Flush(Backlog{RunID: "replaced", LastSent: 1, Batches: []Batch{storedBatch}}, 0, nil)
	waitUntilStored()

	receiver = NewReceiver(log, NewEchoRecorder(log), nil)
	if !receiver.CompleteReplacedRun(backlog, devices.Device{}) {
		t.Fatal("CompleteReplacedRun() = false for a recorded run, expected true")
	}
	waitUntilStored()
	if texts := timelinetest.ReadTexts(log, 0); !slices.Equal(texts, []string{"stored", "missed"}) {
		t.Errorf("stored texts = %q, expected stored and missed once each", texts)
	}
}
