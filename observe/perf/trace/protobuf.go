package trace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. Iteration stops at the first corrupt field.
type message []byte

// field is a varint or a length-delimited value. A string is stored in message.
type field struct {
	number uint64
	message
}

func (m message) fields() iter.Seq2[protowire.Number, field] {
	return func(yield func(protowire.Number, field) bool) {
		for {
			fieldNumber, wireType, size := protowire.ConsumeTag(m)
			if size < 0 {
				return
			}
			var currentField field
			m = m[size:]
			switch wireType {
			case protowire.VarintType:
				currentField.number, size = protowire.ConsumeVarint(m)
			case protowire.BytesType:
				currentField.message, size = protowire.ConsumeBytes(m)
			default:
				size = protowire.ConsumeFieldValue(fieldNumber, wireType, m)
			}
			if size < 0 || !yield(fieldNumber, currentField) {
				return
			}
			m = m[size:]
		}
	}
}

// forEachField visits the fields at path, a list of nested field numbers.
func (m message) forEachField(visit func(field), path ...protowire.Number) {
	for fieldNumber, currentField := range m.fields() {
		if fieldNumber == path[0] && len(path) == 1 {
			visit(currentField)
		} else if fieldNumber == path[0] {
			currentField.forEachField(visit, path[1:]...)
		}
	}
}

// findField returns the first field with expectedNumber, or the zero field.
func (m message) findField(expectedNumber protowire.Number) field {
	for fieldNumber, currentField := range m.fields() {
		if fieldNumber == expectedNumber {
			return currentField
		}
	}
	return field{}
}

var (
	errCorrupt     = errors.New("the trace is corrupt or truncated")
	errLargePacket = errors.New("the trace is corrupt or has a packet larger than 64 MB")
)

// forEachPacket streams a message that contains only field 1. Each packet is valid only during its call of visit.
func forEachPacket(file io.Reader, visit func(message) error) error {
	const maxPacketBytes = 64 << 20
	input := bufio.NewReader(file)
	var packet bytes.Buffer
	for {
		tag, err := binary.ReadUvarint(input)
		if errors.Is(err, io.EOF) {
			return nil
		}
		size, err := binary.ReadUvarint(input)
		if err != nil || tag != protowire.EncodeTag(1, protowire.BytesType) {
			return errCorrupt
		} else if size > maxPacketBytes {
			return errLargePacket
		}
		packet.Reset()
		if _, err := io.CopyN(&packet, input, int64(size)); err != nil {
			return errCorrupt
		}
		if err := visit(packet.Bytes()); err != nil {
			return err
		}
	}
}
