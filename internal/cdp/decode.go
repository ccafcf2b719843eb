package cdp

import (
	"bytes"
	"encoding/json"

	fastjson "github.com/segmentio/encoding/json"
)

// maxFastContainerCount limits the recursion of fastjson, which has no depth limit. A stack overflow ends the process.
const maxFastContainerCount = 100_000

// decodeJSON is Unmarshal of encoding/json, but faster. An evaluate's result is JSON text inside three layers of JSON,
// and encoding/json would scan it twice for each layer. The MCP SDK links the same library. It does not detect every
// overflow of an integer field by a literal of 20 digits or more, so decode a number of the app into a float64.
func decodeJSON(data []byte, result any) error {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxFastContainerCount {
		return json.Unmarshal(data, result)
	}
	return fastjson.Unmarshal(data, result)
}
