package perf

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"sync"
	"time"

	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// locationCacheTTL is how long tasks with the same origin share one stored location. A Fast Refresh also clears the
// cache.
const locationCacheTTL = time.Minute

// taskLocation is the Data of a Stack event: the source location at which a task was scheduled.
type taskLocation struct {
	ID     string `json:"place"`
	Source string `json:"source"` // empty if the location is not in the app's own code
}

type originKey struct {
	runID  string
	origin inject.Origin
}

// TaskLocator resolves and stores the source location of each long task, while its run's source map is still
// available.
type TaskLocator struct {
	log  *timeline.Log
	maps *sourcemap.Maps
	root string

	mu             sync.Mutex // guards the fields below
	locationIDs    map[originKey]string
	cacheResetTime time.Time // when locationIDs was last cleared
}

// NewTaskLocator returns a TaskLocator that appends to log, for the project at root.
func NewTaskLocator(log *timeline.Log, maps *sourcemap.Maps, root string) *TaskLocator {
	return &TaskLocator{log: log, maps: maps, root: root, locationIDs: map[originKey]string{}}
}

// ProcessEvent adds the host load to a long task's event, and queues its origin for symbolication. It is a jsruntime
// event hook.
func (l *TaskLocator) ProcessEvent(event *timeline.Event) {
	if event.Kind != timeline.Task && event.Kind != timeline.Refresh {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if event.Kind == timeline.Refresh || time.Since(l.cacheResetTime) > locationCacheTTL {
		l.locationIDs = map[originKey]string{}
		l.cacheResetTime = time.Now()
	}
	var task Task
	if event.Kind != timeline.Task || json.Unmarshal(event.Data, &task) != nil {
		return
	}
	key := originKey{task.RunID, task.Origin}
	task.LocationID = l.locationIDs[key]
	if task.LocationID == "" && task.Origin != (inject.Origin{}) {
		task.LocationID = rand.Text()[:12]
		locationID := task.LocationID
		origin := task.Origin
		device := event.DeviceRef
		if l.maps.Enqueue(task.RunID, func(ctx context.Context, symbolicator *sourcemap.Symbolicator) {
			l.storeLocation(ctx, symbolicator, locationID, origin, device)
		}) {
			l.locationIDs[key] = locationID
		}
	}
	task.HostLoad = GetHostLoad()
	event.Data, _ = json.Marshal(task) // cannot fail: the value was decoded from JSON
}

func (l *TaskLocator) storeLocation(ctx context.Context, symbolicator *sourcemap.Symbolicator, locationID string, origin inject.Origin, device timeline.DeviceRef) {
	frames, err := inspect.ResolveOrigins(ctx, symbolicator, l.root, []inject.Origin{origin})
	location := taskLocation{ID: locationID}
	if frames[0] != nil {
		location.Source = frames[0].Location()
	} else if err != nil {
		return // diagnose retries and reports the error
	}
	data, _ := json.Marshal(location) // cannot fail: the value contains only strings
	labels := timeline.Labels{Source: timeline.Rnws, Kind: timeline.Stack, Level: timeline.Info, DeviceRef: device}
	l.log.Append(timeline.Event{Labels: labels, Data: data})
}

// ReadTaskLocations maps each LocationID in tasks to file:line:column. tasks must be sorted oldest first.
func ReadTaskLocations(ctx context.Context, log *timeline.Log, tasks []Task) (map[string]string, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	page, err := log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Stack}, Sources: []string{string(timeline.Rnws)}, Since: tasks[0].StartTime.Add(-2 * locationCacheTTL),
		Forward: true, Limit: MaxEventsPerRead,
	})
	sourcesByID := map[string]string{}
	for _, event := range page.Events {
		var location taskLocation
		if json.Unmarshal(event.Data, &location) == nil {
			sourcesByID[location.ID] = location.Source
		}
	}
	return sourcesByID, err
}
