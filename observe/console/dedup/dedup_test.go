package dedup

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

var phone = devices.Device{ID: "emulator-5554", Name: "Pixel", Platform: devices.Android}

// fixture is a project's timeline, with the Deduplicator of its current supervisor.
type fixture struct {
	*Deduplicator
	log *timeline.Log
}

// runWithFakeClock runs test with a fake clock and an empty store.
func runWithFakeClock(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		log := timelinetest.Open(t)
		f := &fixture{New(log), log}
		defer func() { f.Close() }()
		test(t, f)
	})
}

func newMessage(level timeline.Level, text string) timeline.Event {
	return timeline.Event{Labels: timeline.Labels{Source: timeline.Console, Kind: timeline.Line, Level: level}, Text: text, Time: time.Now()}
}

func (f *fixture) deliverMessage(message timeline.Event) {
	f.log.Append(f.FilterDelivered([]timeline.Event{message.WithDevice(phone)})...)
}

func (f *fixture) readTexts() []string { return timelinetest.ReadTexts(f.log, 0) }

func (f *fixture) restartDeduplicator() {
	f.Close()
	f.startDeduplicator()
}

// simulateCrash starts the next Deduplicator without closing the current one.
func (f *fixture) simulateCrash() {
	f.mu.Lock()
	f.isClosed = true
	f.mu.Unlock()
	f.startDeduplicator()
}

func (f *fixture) startDeduplicator() {
	f.readTexts() // blocks until the timeline's writer has committed
	f.Deduplicator = New(f.log)
}

func (f *fixture) assertTexts(t *testing.T, expected ...string) {
	t.Helper()
	time.Sleep(2 * echoDelay)
	if texts := f.readTexts(); !slices.Equal(texts, expected) {
		t.Errorf("stored texts: expected %q, got %q", expected, texts)
	}
}

// renderings contains each message as the script writes it and as Metro echoes it. "#" is a placeholder for the
// message's number.
var renderings = []struct {
	level        timeline.Level
	script, echo string
}{
	{timeline.Info, "line m#", "line m#"},
	{timeline.Info, "\x1b[31mred\x1b[0m m#", "red m#"},
	{timeline.Info, `{"z":"m#","a":"two\nlines"}`, "{\"a\": \"two\nlines\", \"z\": \"m#\"}"},
	{timeline.Info, `m# {"password":"hunter2-Zq7Xw9","a":1}`, `m# {"a": 1, "password": "hunter2-Zq7Xw9"}`},
	{timeline.Info, `m# {"a":{"b":{"c":{"d":1}}}}`, `m# {"a": {"b": {"c": [Object]}}}`},
	{timeline.Warn, `[auth] m# {"_isAMomentObject":true}`, `[auth] m# "2027-01-08T14:00:00.000Z"`},
	{timeline.Info, `m# {"[Map]":[["a",1]]}`, `m# Map {"a" => 1}`},
	{timeline.Error, "Uncaught TypeError: m#\n    at f (index.bundle:1:2)", "[TypeError: m#] \n\nCall Stack\n  f (App.js:3:4)"},
	{timeline.Error, "failed Error: m#\n    at f (index.bundle:1:2) twice", "failed [Error: m#] twice \n\nCall Stack"},
	{timeline.Error, `{"error":"Error: m#\n    at f (index.bundle:1:2)","status":500}`, "[Error: m#]"},
	{timeline.Error, "Uncaught (in promise) Error: m#\n    at f (index.bundle:1:2)", "[Error: Uncaught (in promise, id: 7) Error: m#]"},
	{timeline.Error, "Uncaught Error: m#\n    at f (index.bundle:1:2)", "Error: m#, js engine: hermes"},
}

// The messages come from several apps: attached, attached much later, or never. Some are not echoed.
func TestEachMessageIsStoredOnce(t *testing.T) {
	type step struct {
		offset time.Duration
		run    func()
	}
	deliveryDelays := []time.Duration{0, time.Second, 5 * time.Second, 20 * time.Second, 10 * time.Minute}
	echoLags := []time.Duration{0, time.Millisecond, 2 * time.Second, 9 * time.Second}
	for seed := range uint64(40) {
		runWithFakeClock(t, func(t *testing.T, f *fixture) {
			random := rand.New(rand.NewPCG(seed, 0))
			startTime := time.Now()
			drawOffset := func() time.Duration { return time.Duration(random.Int64N(int64(time.Minute))) }
			var steps []step
			var names []string
			for i := range 60 {
				rendering := renderings[random.IntN(len(renderings))]
				offset := drawOffset()
				numberReplacer := strings.NewReplacer("#", fmt.Sprint(i))
				message := newMessage(rendering.level, numberReplacer.Replace(rendering.script))
				echo := newMessage(rendering.level, numberReplacer.Replace(rendering.echo))
				message.Time = startTime.Add(offset)
				names = append(names, fmt.Sprint("m", i))
				channels := random.IntN(6)
				if channels != 0 {
					steps = append(steps, step{offset + deliveryDelays[random.IntN(len(deliveryDelays))], func() { f.deliverMessage(message) }})
				}
				if channels != 1 {
					steps = append(steps, step{offset + echoLags[random.IntN(len(echoLags))], func() { f.AddEcho(echo) }})
				}
			}
			for range random.IntN(4) {
				steps = append(steps, step{drawOffset(), f.restartDeduplicator})
			}
			slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.offset, b.offset) })
			for _, nextStep := range steps {
				time.Sleep(time.Until(startTime.Add(nextStep.offset)))
				nextStep.run()
			}
			time.Sleep(2 * echoDelay)

			counts := map[string]int{}
			for _, name := range regexp.MustCompile(`\bm\d+`).FindAllString(strings.Join(f.readTexts(), " "), -1) {
				counts[name]++
			}
			for _, name := range names {
				if counts[name] != 1 {
					t.Errorf("seed %d: %s is stored %d times, expected 1", seed, name, counts[name])
				}
			}
		})
	}
}

func TestIdenticalMessagesOfTwoAppsAreBothStored(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		message := newMessage(timeline.Info, "started")
		f.deliverMessage(message)
		f.AddEcho(message)
		f.AddEcho(message)
		f.assertTexts(t, "started", "started")

		f.restartDeduplicator()
		f.AddEcho(message) // messages that the previous supervisor paired must not suppress this echo
		f.assertTexts(t, "started", "started", "started")

		f.deliverMessage(newMessage(timeline.Info, "started")) // older echoes must not suppress a new message
		f.assertTexts(t, "started", "started", "started", "started")
	})
}

func TestMessageIsPairedWithTheMostSimilarEcho(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		const deliveredText, otherText = `user {"name":"Ada","a":{"b":{"c":{"d":1}}}}`, `user {"id": 7}`
		f.deliverMessage(newMessage(timeline.Info, deliveredText))
		f.AddEcho(newMessage(timeline.Info, otherText))
		f.AddEcho(newMessage(timeline.Info, `user {"a": {"b": {"c": [Object]}}, "name": "Ada"}`))
		f.assertTexts(t, deliveredText, otherText)
	})
}

func TestOnlyAConsoleMessageOfTheSameLevelSuppressesAnEcho(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		request := newMessage(timeline.Error, "failed")
		request.Kind = timeline.Route
		f.deliverMessage(request)
		f.deliverMessage(newMessage(timeline.Warn, "failed"))
		f.deliverMessage(newMessage(timeline.Error, `{"a":"one"}`))
		f.AddEcho(newMessage(timeline.Error, "failed"))
		f.AddEcho(newMessage(timeline.Error, `{"b": "two"}`))
		f.assertTexts(t, "failed", "failed", `{"a":"one"}`, "failed", `{"b": "two"}`)
	})
}

func TestMessageWithoutAnEchoExpires(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		f.deliverMessage(newMessage(timeline.Error, "failed"))
		time.Sleep(deliveredTTL + time.Second)
		f.AddEcho(newMessage(timeline.Error, "failed"))
		f.assertTexts(t, "failed", "failed")
	})
}

func TestEchoesThatLagByMinutesAreStillPaired(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		var texts []string
		for i := range 300 {
			texts = append(texts, fmt.Sprint("line ", i))
			f.deliverMessage(newMessage(timeline.Info, texts[i]))
		}
		for _, text := range texts {
			time.Sleep(time.Second)
			f.AddEcho(newMessage(timeline.Info, text))
		}
		f.assertTexts(t, texts...)
	})
}

func TestCrashStoresNothingTwiceAndReportsLostEchoes(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		f.deliverMessage(newMessage(timeline.Info, "delivered"))
		f.AddEcho(newMessage(timeline.Info, "only echoed"))
		time.Sleep(echoDelay / 2)
		f.simulateCrash()
		f.AddEcho(newMessage(timeline.Info, "delivered"))
		f.assertTexts(t, "delivered", "the last supervisor ended before it stored 1 console message that only Metro had printed")
	})
}

func TestUnpairedMessageSurvivesRestartsUntilItExpires(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		f.deliverMessage(newMessage(timeline.Info, "echoed late"))
		f.restartDeduplicator()
		f.restartDeduplicator()
		f.AddEcho(newMessage(timeline.Info, "echoed late"))
		f.deliverMessage(newMessage(timeline.Info, "expired"))
		f.restartDeduplicator()
		time.Sleep(deliveredTTL + time.Second)
		f.AddEcho(newMessage(timeline.Info, "expired"))
		f.assertTexts(t, "echoed late", "expired", "expired")
	})
}

func TestWaitForErrorsReturnsOnceAnEchoedErrorIsStored(t *testing.T) {
	runWithFakeClock(t, func(t *testing.T, f *fixture) {
		const deliveredText = "Uncaught Error: first\n    at f (index.bundle:1:2)"
		startTime := time.Now()
		f.deliverMessage(newMessage(timeline.Error, deliveredText))
		f.AddEcho(newMessage(timeline.Error, "[Error: first]"))
		f.AddEcho(newMessage(timeline.Info, "not an error"))
		f.WaitForErrors(t.Context())
		if time.Since(startTime) > 0 {
			t.Errorf("WaitForErrors blocked for %v, expected 0 for an error that is already stored", time.Since(startTime))
		}
		f.AddEcho(newMessage(timeline.Error, "[Error: second]"))
		f.WaitForErrors(t.Context())
		if texts := f.readTexts(); !slices.Contains(texts, "[Error: second]") {
			t.Errorf("stored texts = %q, expected them to contain [Error: second]", texts)
		}
	})
}
