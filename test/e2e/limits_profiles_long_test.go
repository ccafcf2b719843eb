//go:build long && tools && linux

package e2e

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// writeChunkedFile writes prefix, as many chunks as fit in size bytes, and suffix to path.
func (f *limitFixture) writeChunkedFile(path, prefix, suffix string, size int, getChunk func(i int) string) string {
	file, err := os.Create(path)
	f.RequireNoError(err)
	writer := bufio.NewWriterSize(file, mb)
	size -= len(suffix)
	for i, chunk := 0, prefix; len(chunk) <= size; i++ {
		_, _ = writer.WriteString(chunk) // Flush returns the error
		size -= len(chunk)
		chunk = getChunk(i)
	}
	_, _ = writer.WriteString(suffix)
	f.RequireNoError(errors.Join(writer.Flush(), file.Close()))
	return path
}

func encodeProtoBytes(id protowire.Number, text string) string {
	return string(protowire.AppendString(protowire.AppendTag(nil, id, protowire.BytesType), text))
}

// buildAtracePacket returns a Perfetto packet with 100 slices.
func buildAtracePacket(i int) string {
	var bundle strings.Builder
	for j := range 200 {
		timestamp := binary.AppendUvarint([]byte{1 << 3}, uint64(1e15+1000*(200*i+j)))
		text := [...]string{"B|1|doFrame\n", "E|1\n"}[j%2]
		bundle.WriteString(encodeProtoBytes(2, string(timestamp)+encodeProtoBytes(3, encodeProtoBytes(2, text))))
	}
	return encodeProtoBytes(1, encodeProtoBytes(1, bundle.String()))
}

// buildInstrumentsRow returns an Instruments row with a distinct stack of 25 frames, whose leaf has a new address.
func buildInstrumentsRow(i int) string {
	var callers strings.Builder
	for j := range 24 {
		fmt.Fprintf(&callers, `<frame ref="1%05d"/>`, 1+(i>>j+3700*j)%90_000)
	}
	const row = `<row><sample-time id="s%d" fmt="00:00.001.000">%[1]d000000</sample-time><thread ref="4"/><process ref="5"/><core ref="6"/>` +
		`<thread-state ref="7"/><weight ref="1"/><tagged-backtrace id="t%[1]d"><backtrace id="b%[1]d">` +
		`<frame id="f%[1]d" name="leaf%[2]d" addr="0x18%07[1]x"><binary ref="8"/></frame>%[3]s</backtrace></tagged-backtrace></row>`
	return fmt.Sprintf(row, i, i%10_000, callers.String())
}

func (f *limitFixture) getProfileLimits() []limitCase {
	newProfileCase := func(prefix, suffix string, getChunk func(int) string) func(int) string {
		return func(size int) string {
			file := f.writeChunkedFile(f.newTempPath("profile"), prefix, suffix, size, getChunk)
			defer os.Remove(file)
			return f.getOutput(f.demoDir, "profile", "show", file)
		}
	}
	repeatChunk := func(getChunk string) func(int) string { return func(int) string { return getChunk } }
	const (
		node     = `{"id":%d,"callFrame":{"functionName":"render%[1]d","scriptId":"1","url":"file:///a.js","lineNumber":%[1]d,"columnNumber":1},"children":[%d,%d]},`
		event    = `{"args":{"beginData":{"dirtyObjects":1,"totalObjects":9}},"cat":"devtools.timeline","name":"Layout","ph":"X","ts":1,"dur":5,"pid":1,"tid":1},`
		commit   = `{"duration":1,"fiberSelfDurations":[[2,0.5],[3,0.25],[4,0.25]],"changeDescriptions":[[2,{"props":["a"],"state":null,"context":null}]]},`
		sample   = `<row><weight ref="1"/><backtrace id="b%07d"><frame ref="2"/></backtrace></row>`
		table    = `<node><row><weight id="1">1000000</weight><backtrace id="3"><frame id="2" name="main"/></backtrace></row>`
		snapshot = `{"snapshot":{"meta":{"node_fields":["type","name","self_size"],"node_types":[["object"]]}},"nodes":[`
	)
	frames := repeatNumbered(`<row><frame id="1%05d" name="function%05[1]d"/></row>`, 90_000)
	schedulingPacket := encodeProtoBytes(1, encodeProtoBytes(1, encodeProtoBytes(4, buildFiller(32*kb)))) // compact scheduling events, which make up most of a real trace
	nodeChunk := strings.Repeat(",0,0,8", 1000)[1:]
	return []limitCase{
		{"a CPU profile's functions", 256 * mb, 300 * mb, "render1 ", "256 MB",
			newProfileCase(`{"samples":[1],"timeDeltas":[0],"endTime":1000,"nodes":[`, "{}]}", func(i int) string { return fmt.Sprintf(node, i+1, 2*i+2, 2*i+3) })},
		{"a CPU profile's samples", 256 * mb, 300 * mb, "work", "256 MB",
			newProfileCase(`{"stackFrames":{"1":{"name":"work"}},"samples":[`, `{"ts":"0","sf":1}]}`, func(i int) string {
				return fmt.Sprintf(`{"cpu":"-1","name":"","ts":"%d","pid":1,"tid":"1","weight":"1","sf":1},`, 1000*i)
			})},
		{"a React profile", 256 * mb, 300 * mb, "commits", "256 MB", newProfileCase(`{"dataForRoots":[{"rootID":1,"commitData":[`, "{}]}]}", repeatChunk(commit))},
		{"a Chromium trace", 1024 * mb, 1100 * mb, "Layout", "1 GB", newProfileCase(`{"traceEvents":[`, "{}]}", repeatChunk(event))},
		{"a Perfetto trace", 1024 * mb, 1100 * mb, "doFrame", "1 GB", newProfileCase(buildAtracePacket(0), "", repeatChunk(schedulingPacket))},
		{"a Perfetto trace's slices", 15_000_000, 16_000_000, "15000000", "first 15 million", func(size int) string {
			return newProfileCase("", "", buildAtracePacket)(size / 100 * len(buildAtracePacket(0)))
		}},
		{"a Perfetto trace's packet", 64*mb - kb, 200 * mb, "doFrame", "larger than 64 MB", func(size int) string {
			trace := buildAtracePacket(0) + encodeProtoBytes(1, encodeProtoBytes(1, encodeProtoBytes(4, buildFiller(size))))
			return newProfileCase(trace, "", buildAtracePacket)(len(trace))
		}},
		{"an Instruments table", 1023 * mb, 1100 * mb, "leaf", "only the start of the trace", newProfileCase(table+frames, "</node>", buildInstrumentsRow)},
		{"an Instruments table's values", 4_990_000, 8_000_000, "main", "only the start of the trace", func(size int) string {
			return newProfileCase(table, "</node>", func(i int) string { return fmt.Sprintf(sample, i) })(size * len(fmt.Sprintf(sample, 0)))
		}},
		{"a heap snapshot, which has no limit", 1_000_000, 1_200_000_000, "166000 objects", "199999000 objects", func(size int) string {
			return newProfileCase(snapshot, `],"strings":["Leak"]}`, func(i int) string { return ","[:min(i, 1)] + nodeChunk })(size)
		}},
	}
}
