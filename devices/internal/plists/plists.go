// Package plists parses Apple property lists, including Xcode project files.
package plists

import (
	"bytes"
	"fmt"

	"howett.net/plist"
)

// Decode parses text into target. It limits the number of brackets, because the parser recurses for each one.
func Decode(text []byte, target any) error {
	const maxBrackets = 200_000
	if bytes.Count(text, []byte("("))+bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("<")) > maxBrackets {
		return fmt.Errorf("the property list has more than %d brackets", maxBrackets)
	}
	_, err := plist.Unmarshal(text, target)
	return err
}
