package importgraph

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"rnws/workspace"
	"rnws/workspace/manifest"
)

// maxBatchSize limits the duration of one Resolver call, so that its timeout need not depend on the app's size.
const maxBatchSize = 32

// A Resolver resolves imports as the project's Metro does, for Android and iOS.
type Resolver interface {
	Resolve(ctx context.Context, requests []Request) ([][]Resolution, error)
}

// A Request selects one file whose imports are to be resolved.
type Request struct {
	File        string   `json:"file"`
	Imports     []string `json:"imports"`   // the imports scanned from the source
	Transform   bool     `json:"transform"` // use the imports in Babel's output instead
	IsInstalled bool     `json:"installed"` // if set, an unresolved import is treated as optional
}

// A Resolution lists the files that one import resolves to. Files is empty for an unresolved import.
type Resolution struct {
	Specifier string   `json:"specifier"`
	Files     []string `json:"files"`
}

// TraceWithResolver is Trace with the project's own Metro in place of the static rules.
func TraceWithResolver(ctx context.Context, project workspace.Project, resolver Resolver) (*Graph, error) {
	t := newTracer(project)
	t.resolver = resolver
	t.Uncertainty = ""
	t.PinningNote = ""
	return t.buildGraph(ctx)
}

// drainQueueWithResolver resolves the imports of the queued files in batches, until the queue is empty.
func (t *tracer) drainQueueWithResolver(ctx context.Context) {
	for len(t.queue) > 0 && t.err == nil {
		batch := t.queue[:min(len(t.queue), maxBatchSize)]
		t.queue = t.queue[len(batch):]
		requests := make([]Request, len(batch))
		for i, item := range batch {
			text, _ := manifest.ReadText(item.file) // Metro reports a file that it has to transform and cannot read
			result := scanImports(string(text))
			isInstalled := item.owner.IsInstalled()
			requests[i] = Request{item.file, result.imports, t.babelRewritesImports || result.usesRequireContext && !isInstalled, isInstalled}
		}
		t.resolveBatch(ctx, requests)
	}
}

func (t *tracer) resolveBatch(ctx context.Context, requests []Request) {
	var results [][]Resolution
	results, t.err = t.resolver.Resolve(ctx, requests)
	if t.err != nil {
		return
	}
	for i, request := range requests {
		for _, resolution := range results[i] {
			t.followResolution(request.File, resolution)
		}
	}
}

func (t *tracer) followResolution(file string, resolution Resolution) {
	importer := t.findOwner(file)
	dir := filepath.Dir(file)
	if name, _ := splitSpecifier(resolution.Specifier); filepath.IsLocal(name) && !strings.HasPrefix(name, ".") {
		t.lookupFromDir(dir, name) // records the name that the package is installed under
	}
	for _, target := range resolution.Files {
		if filepath.IsAbs(target) && !strings.ContainsRune(target, 0) { // excludes virtual modules
			t.enqueueFiles(importer, []string{target})
		}
	}
	if len(resolution.Files) > 0 || importer.IsInstalled() {
		return
	}
	// The bundle would fail to build. Fall back to Node's lookup to estimate its contents once that is fixed.
	if t.isCertain {
		t.Unresolved = append(t.Unresolved, fmt.Sprintf("%q from %s", resolution.Specifier, file))
	}
	t.followImport(importer, dir, resolution.Specifier)
	t.markIncomplete(importer)
}
