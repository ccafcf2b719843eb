package cpu

import (
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"
)

// cellValue is the parsed content of an element of `xctrace export`. It is small because a table has millions.
type cellValue struct {
	number int
	text   string
}

// xmlCell is an element that is being parsed. xctrace writes each value once, with an id, and later occurrences as a
// ref to that id.
type xmlCell struct {
	tag, id, ref, name, line string
	text                     string // the last run of character data
	children                 []childCell
}

type childCell struct {
	tag string
	cellValue
}

// findChild returns the value of the first child with tag, or the zero value.
func (c *xmlCell) findChild(tag string) cellValue {
	for _, child := range c.children {
		if child.tag == tag {
			return child.cellValue
		}
	}
	return cellValue{}
}

func parseInt(text string) int {
	number, _ := strconv.Atoi(strings.TrimSpace(text)) // a missing number is 0
	return number
}

func newCell(start xml.StartElement) xmlCell {
	cell := xmlCell{tag: start.Name.Local}
	for _, attribute := range start.Attr {
		switch attribute.Name.Local {
		case "ref":
			cell.ref = attribute.Value
		case "id":
			cell.id = attribute.Value
		case "name":
			cell.name = attribute.Value
		case "line":
			cell.line = attribute.Value
		}
	}
	return cell
}

var (
	errMalformedXML  = errors.New("the XML is malformed or truncated")
	errTableTooLarge = errors.New("the table exceeds 1 GB or 5 million distinct values")
)

// forEachCell calls parseValue for each element except refs, children first. It uses RawToken, which takes less than
// half the time of DecodeElement.
func forEachCell(file io.Reader, parseValue func(*xmlCell) cellValue) error {
	const maxDepth = 100
	const maxValueCount = 5_000_000
	const maxBytes = 1 << 30
	valuesByID := map[string]cellValue{}
	openCells := []xmlCell{{}}
	limitedReader := &io.LimitedReader{R: file, N: maxBytes + 1}
	for decoder := xml.NewDecoder(limitedReader); ; {
		token, err := decoder.RawToken()
		switch {
		case limitedReader.N == 0 || len(valuesByID) > maxValueCount:
			return errTableTooLarge
		case errors.Is(err, io.EOF) && len(openCells) == 1:
			return nil
		case err != nil || len(openCells) > maxDepth:
			return errMalformedXML
		}
		topIndex := len(openCells) - 1
		switch token := token.(type) {
		case xml.StartElement:
			openCells = append(openCells, newCell(token))
		case xml.CharData:
			openCells[topIndex].text = string(token)
		case xml.EndElement:
			if topIndex == 0 {
				return errMalformedXML
			}
			cell := &openCells[topIndex]
			value, isReference := valuesByID[cell.ref]
			if !isReference {
				value = parseValue(cell)
				if cell.id != "" && cell.tag != "sample-time" {
					valuesByID[cell.id] = value
				}
			}
			if cell.tag != "row" {
				openCells[topIndex-1].children = append(openCells[topIndex-1].children, childCell{cell.tag, value})
			}
			openCells = openCells[:topIndex]
		}
	}
}
