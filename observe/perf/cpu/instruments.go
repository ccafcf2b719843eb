package cpu

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"net/url"
	"strings"

	"rnws/observe/sourcemap"
)

// encodedStack is a list of frame indexes as varints, innermost first. A call tree would need many times the memory.
type encodedStack string

// These tags in cellValue.number mark a text that encodes one frame or a complete stack. They are checked because a
// ref in a corrupt table can point to any value.
const (
	frameTag = -1 - iota
	stackTag
)

func (v cellValue) asStack(tag int) encodedStack {
	if v.number != tag {
		return ""
	}
	return encodedStack(v.text)
}

func (s encodedStack) frameIndexes() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for remainingBytes := []byte(s); len(remainingBytes) > 0; {
			index, size := binary.Uvarint(remainingBytes)
			remainingBytes = remainingBytes[size:]
			if !yield(index) {
				return
			}
		}
	}
}

// instrumentsReader accumulates the samples of a time-profile table. Its times are in nanoseconds.
type instrumentsReader struct {
	pid            int
	root           string
	frames         []sourcemap.Frame
	stacksByFrame  map[CallFrame]encodedStack // single-frame stacks
	weightsByStack map[encodedStack]int
	sampleCount    int
	durationNs     int
}

// ReadInstruments streams the time-profile table of `xctrace export` and ranks its functions. It counts the samples of
// process pid, or of all processes if pid is 0. Code under root, except Pods, is the app's code.
func ReadInstruments(file io.Reader, pid int, root string) (*Summary, error) {
	reader := instrumentsReader{pid: pid, root: root, stacksByFrame: map[CallFrame]encodedStack{}, weightsByStack: map[encodedStack]int{}}
	err := forEachCell(file, reader.parseValue)
	if err != nil && (reader.sampleCount == 0 || !errors.Is(err, errTableTooLarge)) {
		return nil, err
	} else if reader.sampleCount == 0 {
		return nil, ErrNoSamples
	}
	functionsByFrame, functions := groupByFunction(reader.frames, true)
	busyMs := 0.0
	for stack, weightNs := range reader.weightsByStack {
		ms := float64(weightNs) / 1e6
		busyMs += ms
		for i := range stack.frameIndexes() {
			functionsByFrame[i].selfMs += ms
			break
		}
		for i := range stack.frameIndexes() {
			functionsByFrame[i].stackDepth++
		}
		for i := range stack.frameIndexes() {
			functionsByFrame[i].exitCall(ms)
		}
	}
	summary := rankFunctions(functions, reader.sampleCount, busyMs, max(busyMs, float64(reader.durationNs)/1e6))
	if err != nil {
		summary.Warning = "the summary covers only the start of the trace: " + err.Error()
	}
	return summary, nil
}

func (r *instrumentsReader) parseValue(cell *xmlCell) cellValue {
	switch cell.tag {
	case "sample-time", "weight", "pid":
		return cellValue{number: parseInt(cell.text)}
	case "process":
		return cell.findChild("pid")
	case "binary":
		return cellValue{text: cell.name}
	case "path":
		return cellValue{text: cell.text}
	case "source":
		return cellValue{max(0, parseInt(cell.line)), cell.findChild("path").text}
	case "frame":
		return cellValue{frameTag, string(r.internFrame(r.parseFrame(cell)))}
	case "backtrace", "tagged-backtrace": // depending on the Xcode version, either tag appears, or one nested in the other
		if innerBacktrace := cell.findChild("backtrace"); innerBacktrace.asStack(stackTag) != "" {
			return innerBacktrace
		}
		frames := make([]string, 0, len(cell.children))
		for _, child := range cell.children {
			frames = append(frames, string(child.asStack(frameTag)))
		}
		return cellValue{stackTag, strings.Join(frames, "")}
	case "row":
		r.addRow(cell)
	}
	return cellValue{}
}

func (r *instrumentsReader) addRow(row *xmlCell) {
	r.durationNs = max(r.durationNs, row.findChild("sample-time").number)
	if weightNs := row.findChild("weight").number; weightNs > 0 && (r.pid == 0 || row.findChild("process").number == r.pid) {
		stack := cmp.Or(row.findChild("tagged-backtrace").asStack(stackTag), row.findChild("backtrace").asStack(stackTag))
		if stack == "" {
			stack = r.internFrame(newSyntheticFrame("(no stack)"))
		}
		r.weightsByStack[stack] += weightNs
		r.sampleCount++
	}
}

func (r *instrumentsReader) internFrame(frame CallFrame) encodedStack {
	if r.stacksByFrame[frame] == "" {
		r.stacksByFrame[frame] = encodedStack(binary.AppendUvarint(nil, uint64(len(r.frames))))
		r.frames = append(r.frames, frame.toSourceFrame(r.root))
	}
	return r.stacksByFrame[frame]
}

// parseFrame attributes a function outside the app to its binary, and merges a binary's unsymbolicated addresses into
// one function.
func (r *instrumentsReader) parseFrame(cell *xmlCell) CallFrame {
	frame := newSyntheticFrame(cmp.Or(cell.name, "0x"))
	if strings.HasPrefix(frame.Function, "0x") {
		frame.Function = "(no symbol)"
	}
	frame.URL = cell.findChild("binary").text
	source := cell.findChild("source")
	if relativePath, isUnderRoot := strings.CutPrefix(source.text, r.root+"/"); isUnderRoot && !strings.Contains(relativePath, "/Pods/") {
		frame.URL = (&url.URL{Scheme: "file", Path: source.text}).String()
		frame.Line = source.number - 1
	}
	return frame
}
