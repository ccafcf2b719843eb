package cpu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// xmlWriter imitates xctrace: it writes each value once, and later occurrences as a ref.
type xmlWriter map[string]int

func (writer xmlWriter) formatCell(tag, key, attributes string, formatContent func() string) string {
	if id, isWritten := writer[tag+key]; isWritten {
		return fmt.Sprintf(`<%s ref="%d"/>`, tag, id)
	}
	id := len(writer) + 1
	writer[tag+key] = id
	return fmt.Sprintf("<%s id=\"%d\" %s>%s</%[1]s>", tag, id, attributes, formatContent())
}

func (writer xmlWriter) formatNumber(tag string, number int) string {
	return writer.formatCell(tag, fmt.Sprint(number), "", func() string { return fmt.Sprint(number) })
}

// formatStack wraps the frames, innermost first, in each of the tags.
func (writer xmlWriter) formatStack(names, tags []string) (text string) {
	if len(tags) > 0 {
		return writer.formatCell(tags[0], fmt.Sprint(names), "", func() string { return writer.formatStack(names, tags[1:]) })
	}
	for _, name := range names {
		text += writer.formatCell("frame", name, `name="`+name+`"`, func() string { return writer.formatCell("binary", "", `name="App"`, func() string { return "" }) })
	}
	return text
}

func TestInstrumentsSelfAndTotalTimesMatchSamples(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tags := rapid.SampledFrom([][]string{{"backtrace"}, {"tagged-backtrace"}, {"tagged-backtrace", "backtrace"}}).Draw(t, "form")
		writer := xmlWriter{}
		var rows strings.Builder
		expectedSelfMs := map[string]float64{}
		expectedTotalMs := map[string]float64{}
		for _, pid := range append(rapid.SliceOfN(rapid.IntRange(7, 8), 0, 30).Draw(t, "processes"), 7) {
			names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 4).Draw(t, "stack")
			ms := rapid.IntRange(1, 3).Draw(t, "ms")
			formatProcess := func() string {
				return writer.formatCell("process", fmt.Sprint(pid), "", func() string { return writer.formatNumber("pid", pid) })
			}
			rows.WriteString("<row>" + writer.formatCell("thread", fmt.Sprint(pid), "", formatProcess) + formatProcess() + writer.formatNumber("weight", ms*1e6) + writer.formatStack(names, tags) + "</row>\r\n")
			if pid == 7 {
				expectedSelfMs[names[0]] += float64(ms)
				for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
					expectedTotalMs[name] += float64(ms)
				}
			}
		}
		summary, err := ReadInstruments(strings.NewReader("<node>"+rows.String()+"</node>"), 7, "/app")
		if err != nil {
			t.Fatal(err)
		}
		isMismatch := func(function Function) bool {
			return function.SelfMs != expectedSelfMs[function.Function] || function.TotalMs != expectedTotalMs[function.Function] || function.File != "App"
		}
		if len(summary.Functions) != len(expectedSelfMs) || slices.ContainsFunc(summary.Functions, isMismatch) {
			t.Fatalf("ReadInstruments() =\n%s\nexpected self times %v and total times %v", summary.Text(), expectedSelfMs, expectedTotalMs)
		}
	})
}

const sampleTable = `<?xml version="1.0"?><node>
<row><sample-time id="1">9000000</sample-time><weight id="2">1000000</weight><sentinel/></row>
<row><weight ref="2"/><backtrace id="3">
  <frame id="4" name="0x1f40"><binary id="5" name="hermes"/></frame>
  <frame id="6" name="fold&lt;T&gt;"><binary id="7" name="Shop"/><source line="3"><path id="8">/app/ios/Pods/fold.h</path></source></frame>
  <frame id="9" name="Scanner.scan()"><binary ref="7"/><source line="12"><path id="10">/app/ios/Scanner.swift</path></source></frame>
</backtrace></row>
<row><weight ref="2"/><backtrace id="11"><frame ref="6"/><frame ref="9"/></backtrace></row></node>`

func TestAppNativeCodeIsRankedFirst(t *testing.T) {
	summary, err := ReadInstruments(strings.NewReader(sampleTable), 0, "/app")
	if err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(summary.Text()), " ")
	expected := "busy for 3 of 9 ms, by 3 samples self ms total ms function 0 2 Scanner.scan() ios/Scanner.swift:12 -- not the app's own " +
		"1 1 (no stack) native 1 1 (no symbol) hermes 1 2 fold<T> Shop"
	if got != expected {
		t.Errorf("summary text = %q, expected %q", got, expected)
	}
}

// If a frame could refer to a stack, the stack size could double with each line of the file.
func TestFrameRefToAStackIsIgnored(t *testing.T) {
	const table = `<node><backtrace id="1"><frame name="a"/></backtrace>
		<row><weight>1000000</weight><backtrace><frame ref="1"/><frame ref="1"/></backtrace></row></node>`
	if summary, err := ReadInstruments(strings.NewReader(table), 0, "/app"); err != nil || len(summary.Functions) != 1 || summary.Functions[0].Function != "(no stack)" {
		t.Errorf("ReadInstruments() = %+v, %v, expected only the function (no stack)", summary, err)
	}
}

func FuzzInstruments(f *testing.F) {
	f.Add(sampleTable)
	f.Add(`<row><weight>5</weight><backtrace id="1"><backtrace ref="1"/><frame ref="2"/></backtrace></row>`)
	f.Add(`<row><weight>5</weight><path id="1">text</path><backtrace><frame ref="1"/></backtrace></row>`)
	f.Fuzz(func(t *testing.T, text string) {
		if summary, err := ReadInstruments(strings.NewReader(text), 0, "/app"); err == nil && (summary.BusyMs > summary.DurationMs || summary.SampleCount == 0) {
			t.Errorf("ReadInstruments() = %+v, expected samples and BusyMs <= DurationMs", summary)
		}
	})
}
