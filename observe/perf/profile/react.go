package profile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rnws/internal/textfmt"
	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/perf/cpu"
)

// RenderSummary aggregates React's commits during a profile.
type RenderSummary struct {
	CommitCount int         `json:"commits"`
	Ms          float64     `json:"ms"`
	SlowestMs   float64     `json:"slowestMs"`
	Components  []Component `json:"components"` // the app's components, those with unnecessary renders first
}

// Component aggregates the renders of all instances of one component that have the same parent component.
type Component struct {
	Name             string         `json:"name"`
	RenderCount      int            `json:"renders"`
	UnnecessaryCount int            `json:"wasted"` // renders with unchanged props, state and context
	Ms               float64        `json:"ms"`     // the render time, excluding child app components
	Reasons          map[string]int `json:"reasons" redact:"-"`
	Source           string         `json:"source,omitempty"` // the location of the JSX element that creates the component
}

// reactProfile is the result of inject.StopReactProfile.
type reactProfile struct {
	Commits    []commit         `json:"commits"`
	Components []componentStats `json:"components"`
}

// componentStats is a Component with its source location and its position in the component tree.
type componentStats struct {
	Component
	Origin   inject.Origin `json:"origin"`
	ID       int           `json:"id"`       // starts at 1
	ParentID int           `json:"parentId"` // less than ID; 0 for a root
}

// commit is one React commit.
type commit struct {
	OffsetMs float64 `json:"offsetMs"` // the time since the start of the profile
	Ms       float64 `json:"ms"`
	Renders  []struct {
		ID      int
		Ms      float64
		Changes *struct{ Props, State, Context []string } // nil for a mount
	} `json:"renders"`
}

func (p profileRun) recordReact(jobCtx context.Context, onStart func(Result)) (Result, error) {
	reportsCommits, err := inject.StartReactProfile(jobCtx, p.app)
	if err != nil && jobCtx.Err() == nil {
		return Result{}, err
	} else if err == nil && !reportsCommits {
		return Result{}, ErrFailed.New("React does not report its commits in this app").WithNext("run a development build")
	}
	onStart(Result{})
	ctx, cancel := waitForStop(jobCtx)
	defer cancel()
	reply, err := inject.StopReactProfile[reactProfile](ctx, p.app)
	if err != nil {
		return Result{}, err
	}
	renders := RenderSummary{Components: []Component{}}
	for _, reactCommit := range reply.Commits {
		renders.addCommit(reactCommit.Ms)
	}
	origins := make([]inject.Origin, len(reply.Components))
	for i, stats := range reply.Components {
		origins[i] = stats.Origin
	}
	locations, mapErr := inspect.ResolveOrigins(ctx, p.symbolicator, p.root, origins)
	for i, stats := range reply.Components {
		if locations[i] != nil {
			stats.Source = locations[i].Location()
		}
		renders.Components = append(renders.Components, stats.Component)
	}
	renders.rankComponents()
	export := buildDevToolsExport(reply.Commits, reply.Components)
	export["rnws"] = renders // the DevTools format has no fields for source locations or instance counts
	return Result{React: &renders, Paths: p.paths, Note: formatUnmappedNote(mapErr)}, writeJSON(p.paths[0], export)
}

func (r *RenderSummary) addCommit(ms float64) {
	r.CommitCount++
	r.Ms += ms
	r.SlowestMs = max(r.SlowestMs, ms)
}

// rankComponents retains the top maxListedComponents by unnecessary renders and time, and rounds the times.
func (r *RenderSummary) rankComponents() {
	const maxListedComponents = 15
	slices.SortStableFunc(r.Components, func(a, b Component) int {
		return cmp.Or(cmp.Compare(b.UnnecessaryCount, a.UnnecessaryCount), cmp.Compare(b.Ms, a.Ms), cmp.Compare(b.RenderCount, a.RenderCount))
	})
	r.Components = r.Components[:min(maxListedComponents, len(r.Components))]
	r.Ms = cpu.RoundToTenth(r.Ms)
	r.SlowestMs = cpu.RoundToTenth(r.SlowestMs)
	for i := range r.Components {
		r.Components[i].Ms = cpu.RoundToTenth(r.Components[i].Ms)
	}
}

// Text returns a row for each component, with its most frequent render reasons.
func (r *RenderSummary) Text() string {
	const maxListedReasons = 3
	rows := [][]string{{"wasted", "renders", "ms", "component"}}
	for _, component := range r.Components {
		reasons := slices.SortedFunc(maps.Keys(component.Reasons), func(a, b string) int {
			return cmp.Or(cmp.Compare(component.Reasons[b], component.Reasons[a]), cmp.Compare(a, b))
		})
		for i, reason := range reasons {
			reasons[i] = fmt.Sprintf("%d× %s", component.Reasons[reason], reason)
		}
		description := strings.TrimSpace(component.Name+" "+component.Source) + ": " + cmp.Or(strings.Join(reasons[:min(maxListedReasons, len(reasons))], "; "), "no cause was recorded")
		rows = append(rows, []string{fmt.Sprint(component.UnnecessaryCount), fmt.Sprint(component.RenderCount), fmt.Sprint(component.Ms), description})
	}
	return fmt.Sprintf("%s, which took %.0f ms to render, the slowest %.0f ms\n%s", textfmt.FormatCount(r.CommitCount, "commit"), r.Ms, r.SlowestMs, textfmt.FormatTable(rows))
}
