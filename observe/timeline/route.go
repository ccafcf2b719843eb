package timeline

import (
	"cmp"
	"encoding/json"
)

// GetRouteLabel returns the path of a Route event, or the screen name if the route has no path.
func GetRouteLabel(event Event) string {
	var route struct{ Name, Path string }
	_ = json.Unmarshal(event.Data, &route) // an event without data has no label
	return cmp.Or(route.Path, route.Name)
}
