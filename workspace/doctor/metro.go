package doctor

import (
	"context"
	"errors"
	"fmt"

	"rnws/internal/apierror"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
	"rnws/workspace/doctor/resolver"
)

// findUncertainty returns why static analysis cannot determine the bundle's duplicates, or "" if it can.
func (e analysis) findUncertainty() string {
	if e.isFromBundle {
		return ""
	}
	if e.graph.Uncertainty != "" {
		return e.graph.Uncertainty
	}
	for _, entry := range e.findDuplicates(e.findSingletons()) {
		if entry.uncertainty != "" {
			return "a second copy of " + getPackageName(entry.copies) + " may be imported"
		}
	}
	return ""
}

// traceWithMetro builds the import graph with the project's Metro config. On failure it returns a nil graph and an
// error finding.
func traceWithMetro(ctx context.Context, project workspace.Project, options resolver.Options) (*importgraph.Graph, []Finding) {
	var graph *importgraph.Graph
	process, err := resolver.Start(ctx, project, options)
	if err == nil {
		graph, err = importgraph.TraceWithResolver(ctx, project, process)
		err = errors.Join(err, process.Close())
	}
	if err != nil {
		return nil, []Finding{{
			Code: "METRO_CONFIG_FAILED", Severity: Error, Paths: []string{project.Root},
			Message: "duplicates cannot be checked: " + err.Error(),
			Fix: fmt.Sprintf("correct that error; if it occurs only outside the start script, run `rnws up -p %s && rnws doctor --bundle -p %[1]s`",
				apierror.QuoteShellArg(project.FullName())),
		}}
	}
	if len(graph.Unresolved) == 0 {
		return graph, nil
	}
	message := "Metro cannot resolve " + graph.Unresolved[0]
	if otherCount := len(graph.Unresolved) - 1; otherCount > 0 {
		message += " and " + formatCountOrNone(otherCount, "other import")
	}
	return graph, []Finding{{
		Code: "UNRESOLVED_IMPORT", Severity: Warning, Paths: []string{project.Root},
		Message: message + ", so the check for duplicates is incomplete",
		Fix:     "install or build what is imported, or add its directory to watchFolders, then run doctor again",
	}}
}
