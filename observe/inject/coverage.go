package inject

import "context"

// Hit is the first execution of a function in one evaluation of an instrumented module.
type Hit struct {
	File  string // the module name
	Hash  string // the SHA-1 of the source
	Index int    // the function's index in the source's outline; 0 is the top-level code
}

// Execution describes the code that a bundle run has executed so far.
type Execution struct {
	LoadedModules []string // excludes libraries
	Hits          []Hit
}

// GetExecution returns what the run has executed. The script sends the events of those hits before its reply.
func GetExecution(ctx context.Context, app Evaluator) (Execution, error) {
	return callMethod[Execution](ctx, app, "getExecution", nil)
}
