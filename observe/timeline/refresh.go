package timeline

import (
	"encoding/json"
	"time"
)

// ParseRefresh returns the files that a Refresh event updated, and the time from the start of the update to the event.
func (e Event) ParseRefresh() (files []string, elapsed time.Duration) {
	var update struct {
		Files []string
		Age   float64 // milliseconds
	}
	if json.Unmarshal(e.Data, &update) != nil {
		return nil, 0
	}
	return update.Files, time.Duration(update.Age * float64(time.Millisecond))
}
