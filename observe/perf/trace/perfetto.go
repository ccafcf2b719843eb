package trace

import (
	"bytes"
	"cmp"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Field numbers, named after their messages in Perfetto's .proto files.
const (
	packetFtraceEvents = 1
	packetProcessTree  = 2
	packetTraceConfig  = 33
	packetDeflated     = 50
	packetZstd         = 133

	bundleEvent      = 2
	bundleLostEvents = 3
	eventTimestamp   = 1
	eventThread      = 2
	eventPrint       = 3
	printText        = 2

	treeProcess    = 1
	processID      = 1
	processCommand = 3

	configDataSource = 2
	dataSourceConfig = 1
	sourceFtrace     = 100
	ftraceApp        = 3
)

// perfettoReader buffers all markers until the end of the file, because each CPU's events arrive in separate batches.
type perfettoReader struct {
	markersByThread map[uint64]markerList
	names           []string // index 0 is reserved for end markers
	nameIndexes     map[string]uint32
	tracedApps      map[string]bool // the atrace apps in the trace config
	commandsByPID   map[uint32]string
	byteCount       int
	markerCount     int
	warning         string
}

// maxMarkers limits memory use. 1 GB of Android events contains fewer markers.
const maxMarkers = 30_000_000

var errTooManyMarkers = errors.New("the summary covers only the first 15 million slices of the trace")

// ReadPerfetto ranks the atrace sections of the apps in the trace config, or of all processes if it names none.
func ReadPerfetto(file io.Reader) (*Summary, error) {
	reader := perfettoReader{
		markersByThread: map[uint64]markerList{}, names: []string{""}, nameIndexes: map[string]uint32{},
		tracedApps: map[string]bool{}, commandsByPID: map[uint32]string{},
	}
	err := reader.readPackets(file, false)
	switch {
	case errors.Is(err, errTooManyMarkers):
		reader.warning = err.Error()
	case errors.Is(err, errCorrupt) && len(reader.markersByThread) > 0:
		reader.warning = "the trace is corrupt or truncated; the summary covers only the readable part"
	case errors.Is(err, errLargePacket) && len(reader.markersByThread) > 0:
		reader.warning = "the trace is corrupt or has a packet larger than 64 MB; the summary covers only the readable part"
	case err != nil:
		return nil, err
	}
	maps.DeleteFunc(reader.commandsByPID, func(_ uint32, command string) bool { return !reader.tracedApps[command] })
	stats := sliceStats{}
	for _, threadID := range slices.Sorted(maps.Keys(reader.markersByThread)) {
		reader.pairMarkers(reader.markersByThread[threadID], stats)
	}
	summary, err := stats.summarize()
	processNames := cmp.Or(strings.Join(slices.Compact(slices.Sorted(maps.Values(reader.commandsByPID))), ", "), "any process")
	if err != nil {
		return nil, fmt.Errorf("%w from atrace in %s", err, processNames)
	}
	summary.Processes = processNames
	summary.Warning = reader.warning
	return summary, nil
}

func (p *perfettoReader) readPackets(file io.Reader, isInflated bool) error {
	const maxBytes = 1 << 30
	return forEachPacket(file, func(packet message) error {
		p.byteCount += len(packet) + 2
		if p.byteCount > maxBytes {
			return errors.New("the trace exceeds 1 GB")
		}
		if p.markerCount > maxMarkers {
			return errTooManyMarkers
		}
		for fieldNumber, packetField := range packet.fields() {
			switch fieldNumber {
			case packetFtraceEvents:
				p.addBundle(packetField.message)
			case packetProcessTree:
				packetField.forEachField(func(process field) {
					p.commandsByPID[uint32(process.findField(processID).number)] = string(process.findField(processCommand).message)
				}, treeProcess)
			case packetTraceConfig:
				packetField.forEachField(func(app field) { p.tracedApps[string(app.message)] = true }, configDataSource, dataSourceConfig, sourceFtrace, ftraceApp)
			case packetZstd:
				return errors.New("the trace is compressed with zstd, and rnws reads only deflate")
			case packetDeflated:
				packets, err := zlib.NewReader(bytes.NewReader(packetField.message))
				if err != nil || isInflated {
					return errCorrupt
				}
				return p.readPackets(packets, true)
			default:
			}
		}
		return nil
	})
}

// addBundle adds the events of an ftrace bundle. It ignores the compact encoding, which contains only scheduler
// events.
func (p *perfettoReader) addBundle(bundle message) {
	for fieldNumber, bundleField := range bundle.fields() {
		if fieldNumber == bundleLostEvents && bundleField.number != 0 {
			p.warning = "the kernel dropped some events, so a slice may be missing or too long"
		} else if fieldNumber == bundleEvent {
			p.addEvent(bundleField.message)
		}
	}
}

// addEvent reads atrace's "B|PID|name" and "E|PID".
func (p *perfettoReader) addEvent(event message) {
	text := strings.TrimRight(string(event.findField(eventPrint).findField(printText).message), "\n\x00")
	phase, payload, _ := strings.Cut(text, "|")
	if phase != "B" && phase != "E" {
		return
	}
	currentMarker := marker{timeNs: event.findField(eventTimestamp).number}
	if phase == "B" {
		pidText, name, _ := strings.Cut(payload, "|")
		pid, _ := strconv.ParseUint(pidText, 10, 32) // on error the slice is still recorded, so that its end marker is matched
		name = normalizeSliceName(name)
		if p.nameIndexes[name] == 0 {
			p.nameIndexes[name] = uint32(len(p.names))
			p.names = append(p.names, name)
		}
		currentMarker.pid = uint32(pid)
		currentMarker.nameIndex = p.nameIndexes[name]
	}
	threadID := event.findField(eventThread).number
	p.markersByThread[threadID] = p.markersByThread[threadID].appendMarker(currentMarker)
	p.markerCount++
}

// normalizeSliceName removes numbers from name, merging slices that Android distinguishes by a frame number, a size or
// a thread ID.
func normalizeSliceName(name string) string {
	tokens := slices.DeleteFunc(strings.Fields(name), func(token string) bool { return strings.Trim(token, "0123456789.,-") == "" })
	for i, token := range tokens {
		if token[0] >= '0' && token[0] <= '9' {
			tokens[i] = "N" + strings.TrimLeft(token, "0123456789.")
		}
	}
	return cmp.Or(strings.Join(tokens, " "), "(unnamed)")
}

// pairMarkers adds one thread's slices to stats. It omits a slice that started before the trace or ended after it.
func (p *perfettoReader) pairMarkers(markers markerList, stats sliceStats) {
	sort.Stable(markers)
	var openMarkers []marker
	depths := map[uint32]int{}
	for i := range markers.Len() {
		currentMarker := *markers.getMarker(i)
		if currentMarker.nameIndex != 0 {
			openMarkers = append(openMarkers, currentMarker)
			depths[currentMarker.nameIndex]++
			continue
		} else if len(openMarkers) == 0 {
			continue
		}
		beginMarker := openMarkers[len(openMarkers)-1]
		openMarkers = openMarkers[:len(openMarkers)-1]
		// A slice nested in another of the same name is counted as part of the outer one.
		depths[beginMarker.nameIndex]--
		if depths[beginMarker.nameIndex] == 0 && (len(p.commandsByPID) == 0 || p.commandsByPID[beginMarker.pid] != "") {
			stats.addSlice(p.names[beginMarker.nameIndex], float64(currentMarker.timeNs-beginMarker.timeNs)/1e6)
		}
	}
}
