package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"rnws/devices/binding"
	"rnws/internal/panics"
	"rnws/internal/redact"
	"rnws/internal/syncutil"
	"rnws/internal/textfmt"
	"rnws/lifecycle"
	"rnws/observe/metrolog"
	"rnws/observe/timeline"
	"rnws/supervisor/commands"
	"rnws/supervisor/project"
	"rnws/workspace"
)

const (
	overviewInterval = time.Second
	errorWindow      = time.Hour
	maxErrorCount    = 100
)

type overview struct {
	Key     string                 `json:"key"`
	CSRF    string                 `json:"csrf"`
	Cards   []card                 `json:"cards"`
	Devices []binding.DeviceStatus `json:"devices"`
}

// card is the summary of one project.
type card struct {
	commands.ProjectReport
	ID         string      `json:"id"`
	FullName   string      `json:"fullName"`
	ErrorCount int         `json:"errors"` // the number of errors within errorWindow, at most maxErrorCount
	LastError  string      `json:"lastError"`
	Build      buildStatus `json:"build"`

	IsSuiteRunning bool `json:"suiteRunning"`

	Routes map[string]string `json:"routes"` // the current route of each bound device, keyed by device ID
}

type buildStatus struct {
	Text      string  `json:"text"`
	Percent   float64 `json:"percent,omitempty"` // set while the build runs
	HasFailed bool    `json:"failed"`
}

func (s *server) streamOverview(ctx context.Context, client stream) error {
	s.clientCount.Add(1)
	defer s.clientCount.Add(-1)
	for {
		if err := client.sendJSON(ctx, s.buildOverview(ctx)); err != nil {
			return err
		}
		if err := syncutil.Sleep(ctx, overviewInterval); err != nil {
			return err
		}
	}
}

func (s *server) buildOverview(ctx context.Context) overview {
	openProjects := s.projects.ListProjects()
	cards := make([]card, len(openProjects))
	var tasks panics.FanOut
	for i, p := range openProjects {
		tasks.Go(func() { cards[i] = s.buildCard(ctx, p) })
	}
	memoryByRoot := s.projects.MeasureMemory(ctx)
	tasks.Wait()
	for i := range cards {
		cards[i].Memory = memoryByRoot[cards[i].Root]
	}
	for _, info := range s.siblingCache.listProjects(s.home, openProjects) {
		if !slices.ContainsFunc(cards, func(c card) bool { return c.Root == info.Root }) {
			cards = append(cards, newCard(info, commands.NewStoppedReport(info)))
		}
	}
	slices.SortFunc(cards, func(a, b card) int { return strings.Compare(a.FullName, b.FullName) })
	return overview{Key: s.key, CSRF: s.csrfToken, Cards: redact.Value(nil, cards), Devices: s.projects.Bindings.ListDevices()}
}

// newCard reads the branch again, because only a command refreshes info.
func newCard(info workspace.Project, report commands.ProjectReport) card {
	branch, commit := info.ReadHead()
	report.Branch = cmp.Or(branch, commit[:min(len(commit), 8)])
	return card{ProjectReport: report, ID: workspace.ShortHash(info.Root), FullName: info.FullName()}
}

func (s *server) buildCard(ctx context.Context, p *project.Project) card {
	verifyCtx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	projectCard := newCard(p.Info(), commands.DescribeProject(verifyCtx, s.projects, p))
	projectCard.IsSuiteRunning = p.Flows.IsSuiteRunning()
	readEvents := func(query timeline.Query) []timeline.Event {
		page, _ := p.Timeline.Read(ctx, query) // on error, the card omits this data
		return page.Events
	}
	errorEvents := readEvents(timeline.Query{MinLevel: timeline.Error, Since: time.Now().Add(-errorWindow), Limit: maxErrorCount})
	projectCard.ErrorCount = len(errorEvents)
	if projectCard.ErrorCount > 0 {
		projectCard.LastError = textfmt.FirstLine(errorEvents[len(errorEvents)-1].Text)
	}
	if projectCard.State != lifecycle.StateReady {
		return projectCard
	}
	metroStartTime := p.Metro.Status().Since
	projectCard.Routes = map[string]string{}
	for _, b := range p.Bindings() {
		for _, route := range readEvents(timeline.Query{Kinds: []timeline.Kind{timeline.Route}, Device: timeline.NewDeviceFilter(b.Device.Key()), Since: b.Since, Limit: 1}) {
			projectCard.Routes[b.Device.ID] = textfmt.FirstLine(timeline.GetRouteLabel(route))
		}
	}
	buildQuery := timeline.Query{Kinds: []timeline.Kind{timeline.Build}, Since: metroStartTime, Limit: 1}
	if _, isFailing := p.Builds.FindFailureSince(metroStartTime); isFailing {
		buildQuery.MinLevel = timeline.Error // another bundle may have built since
	}
	for _, event := range readEvents(buildQuery) {
		projectCard.Build = describeBuild(event)
	}
	if percent, isBuilding := p.Builds.GetProgress(); isBuilding {
		projectCard.Build = buildStatus{Text: "building", Percent: max(percent, 1)}
	}
	return projectCard
}

// describeBuild returns the first line of a Build event, after the source location if the build has failed.
func describeBuild(event timeline.Event) buildStatus {
	status := buildStatus{Text: textfmt.FirstLine(event.Text), HasFailed: event.Level == timeline.Error}
	var data metrolog.BuildData
	if json.Unmarshal(event.Data, &data) == nil && data.Location != "" {
		status.Text = "failed at " + data.Location + ": " + status.Text
	}
	return status
}

// siblingCache caches all projects in the workspaces of the open projects.
type siblingCache struct {
	mu               sync.Mutex
	projects         []workspace.Project
	updateTime       time.Time
	openProjectCount int
}

func (s *siblingCache) listProjects(home workspace.Home, openProjects []*project.Project) []workspace.Project {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.updateTime) < 10*time.Second && s.openProjectCount == len(openProjects) {
		return s.projects
	}
	s.projects = nil
	s.updateTime = time.Now()
	s.openProjectCount = len(openProjects)
	for _, p := range openProjects {
		info := p.Info()
		if !slices.ContainsFunc(s.projects, func(sibling workspace.Project) bool { return sibling.Root == info.Root }) {
			projectWorkspace, _ := home.Discover(info.Worktree) // the worktree may have been deleted
			s.projects = append(s.projects, projectWorkspace.Projects...)
		}
	}
	return s.projects
}
