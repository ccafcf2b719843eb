package manifest

import (
	"bytes"
	"fmt"
)

// CheckJSONCLimits rejects JSON with comments that is too expensive to parse: the parser recurses for each bracket,
// and allocates hundreds of bytes per value.
func CheckJSONCLimits(text []byte, maxBrackets int) error {
	const maxCommas = 50_000
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxBrackets {
		return fmt.Errorf("the JSON has more than %d brackets", maxBrackets)
	}
	if bytes.Count(text, []byte(",")) > maxCommas {
		return fmt.Errorf("the JSON has more than %d commas", maxCommas)
	}
	return nil
}
