// Package heap summarizes heap snapshots in V8's format, which Hermes also writes. It streams a snapshot instead of
// loading it into memory.
package heap

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"rnws/internal/textfmt"
)

// Class aggregates the objects of one constructor, or the values of one type, such as (string).
type Class struct {
	Name  string `json:"name"`
	Count int64  `json:"count"`
	Bytes int64  `json:"bytes"` // shallow size, excluding referenced objects
}

func (c Class) addTotals(objectCount, bytes int64) Class {
	return Class{c.Name, c.Count + objectCount, c.Bytes + bytes}
}

// ClassStats maps each class name in a snapshot to its totals.
type ClassStats map[string]Class

func (c ClassStats) addToClass(name string, objectCount, bytes int64) {
	c[name] = Class{Name: name, Count: c[name].Count + objectCount, Bytes: c[name].Bytes + bytes}
}

type snapshotReader struct {
	scanner
	nodeFields, nodeTypes []string
	stats                 ClassStats
	classesByNameIndex    map[int64]Class // keyed by index into the strings array, which follows the nodes
}

// ReadSnapshot returns the totals of each class in snapshot.
func ReadSnapshot(snapshot io.Reader) (ClassStats, error) {
	reader := snapshotReader{scanner: scanner{input: bufio.NewReaderSize(snapshot, 1<<16)}, stats: ClassStats{}, classesByNameIndex: map[int64]Class{}}
	reader.forEachMember('{', '}', func() {
		key := string(reader.readValue(64))
		reader.expectByte(':')
		switch key {
		case `"snapshot"`:
			reader.readLayout()
		case `"nodes"`:
			reader.readNodes()
		case `"strings"`:
			reader.readNames()
		default:
			reader.readValue(0)
		}
	})
	if len(reader.classesByNameIndex) > 0 || len(reader.stats) == 0 {
		reader.setError("the snapshot has no nodes, or lacks their names")
	}
	return reader.stats, reader.err
}

func (r *snapshotReader) readLayout() {
	var header struct {
		Meta struct {
			Fields []string          `json:"node_fields"`
			Types  []json.RawMessage `json:"node_types"`
		}
	}
	if json.Unmarshal(r.readValue(1<<16), &header) != nil || len(header.Meta.Types) == 0 || json.Unmarshal(header.Meta.Types[0], &r.nodeTypes) != nil {
		r.setError("the snapshot header has no valid node_types")
	}
	r.nodeFields = header.Meta.Fields
}

func (r *snapshotReader) readNodes() {
	typeOffset := slices.Index(r.nodeFields, "type")
	nameOffset := slices.Index(r.nodeFields, "name")
	sizeOffset := slices.Index(r.nodeFields, "self_size")
	if min(typeOffset, nameOffset, sizeOffset) < 0 {
		r.setError("node_fields must precede nodes and include type, name and self_size")
		return
	}
	classesByType := make([]Class, len(r.nodeTypes))
	node := make([]int64, len(r.nodeFields))
	fieldIndex := 0
	r.forEachMember('[', ']', func() {
		node[fieldIndex] = r.readNumber()
		fieldIndex = (fieldIndex + 1) % len(node)
		if fieldIndex > 0 {
			return
		}
		switch nodeType := node[typeOffset]; {
		case nodeType < 0 || nodeType >= int64(len(r.nodeTypes)):
			r.setError("node type %d is not among the %d in node_types", nodeType, len(r.nodeTypes))
		case r.nodeTypes[nodeType] == "object" || r.nodeTypes[nodeType] == "native":
			r.classesByNameIndex[node[nameOffset]] = r.classesByNameIndex[node[nameOffset]].addTotals(1, node[sizeOffset])
		default:
			classesByType[nodeType] = classesByType[nodeType].addTotals(1, node[sizeOffset])
		}
	})
	for i, class := range classesByType {
		if class.Count > 0 {
			r.stats.addToClass("("+r.nodeTypes[i]+")", class.Count, class.Bytes)
		}
	}
}

func (r *snapshotReader) readNames() {
	const maxNameBytes = 200
	index := int64(0)
	r.forEachMember('[', ']', func() {
		if class, isReferenced := r.classesByNameIndex[index]; isReferenced {
			rawName := r.readValue(maxNameBytes)
			var name string
			if json.Unmarshal(rawName, &name) != nil {
				name = strings.ToValidUTF8(strings.TrimPrefix(string(rawName), `"`), "") + "…"
			}
			// V8 names each DOM element by its opening tag.
			if tag, _, hasAttributes := strings.Cut(name, " "); hasAttributes && strings.HasPrefix(tag, "<") {
				name = tag + ">"
			}
			r.stats.addToClass(name, class.Count, class.Bytes)
			delete(r.classesByNameIndex, index)
		} else {
			r.readValue(0)
		}
		index++
	})
}

// Summary is the totals of a snapshot and its largest classes.
type Summary struct {
	Objects int64   `json:"objects"`
	Bytes   int64   `json:"bytes"`
	Largest []Class `json:"largest"`

	Change *Class  `json:"change,omitempty"` // the change in totals since the baseline snapshot
	Growth []Class `json:"growth,omitempty"` // the classes that grew most
}

func (c ClassStats) rankClasses() (total Class, largestClasses []Class) {
	const maxListedClasses = 12
	for _, class := range c {
		total = total.addTotals(class.Count, class.Bytes)
		if class.Bytes > 0 {
			largestClasses = append(largestClasses, class)
		}
	}
	slices.SortFunc(largestClasses, func(a, b Class) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name)) })
	return total, slices.Clone(largestClasses[:min(maxListedClasses, len(largestClasses))])
}

// Summarize ranks the classes. If baseline is not nil, it also computes the growth since baseline.
func (c ClassStats) Summarize(baseline ClassStats) *Summary {
	total, largestClasses := c.rankClasses()
	summary := &Summary{Objects: total.Count, Bytes: total.Bytes, Largest: largestClasses}
	if baseline == nil {
		return summary
	}
	difference := ClassStats{}
	for sign, stats := range map[int64]ClassStats{1: c, -1: baseline} {
		for name, class := range stats {
			difference.addToClass(name, sign*class.Count, sign*class.Bytes)
		}
	}
	change, growth := difference.rankClasses()
	summary.Change = &change
	summary.Growth = growth
	return summary
}

// Text returns the growth table, if any, followed by the largest classes.
func (s *Summary) Text() string {
	formatTable := func(classes []Class, signFlag string) string {
		rows := [][]string{{"own kB", "count", "kind"}}
		for _, class := range classes {
			rows = append(rows, []string{fmt.Sprintf("%"+signFlag+".1f", float64(class.Bytes)/1024), fmt.Sprintf("%"+signFlag+"d", class.Count), fmt.Sprintf("%.100s", class.Name)})
		}
		return textfmt.FormatTable(rows)
	}
	text := fmt.Sprintf("%d objects, %d kB\n%s", s.Objects, s.Bytes/1024, formatTable(s.Largest, ""))
	if s.Change != nil {
		text = fmt.Sprintf("growth: %+d objects, %+d kB\n%s\nnow: %s", s.Change.Count, s.Change.Bytes/1024, formatTable(s.Growth, "+"), text)
	}
	return text
}
