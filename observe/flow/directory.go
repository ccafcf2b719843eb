package flow

import (
	"context"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/flow/maestro"
)

// selectionInput selects among the flows of a directory.
type selectionInput struct {
	IncludeTags []string `json:"includeTags" help:"in a directory, run only the flows with one of these tags (comma-separated or repeated)" hint:"run only these"`
	ExcludeTags []string `json:"excludeTags" help:"in a directory, exclude the flows with one of these tags (comma-separated or repeated)" hint:"skip these"`
	Config      string   `json:"config" help:"the workspace configuration (default: config.yaml in the directory)" op:"cli"`
}

func splitTags(entries []string) (tags []string) {
	for tag := range strings.SplitSeq(strings.Join(entries, ","), ",") {
		if strings.TrimSpace(tag) != "" {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	return tags
}

// loadConfig adds the caller's tags to those of the configuration file, as Maestro does.
func (in selectionInput) loadConfig(caller op.Caller, directory string) (config maestro.Config, err error) {
	file, err := maestro.FindConfig(directory)
	if err != nil {
		return config, ErrNotFound.New("%w", err)
	}
	if in.Config != "" {
		file = caller.ResolvePath(in.Config)
	}
	if file != "" {
		config = maestro.LoadConfig(file)
	}
	config.IncludeTags = append(config.IncludeTags, splitTags(in.IncludeTags)...)
	config.ExcludeTags = append(config.ExcludeTags, splitTags(in.ExcludeTags)...)
	return config, nil
}

// loadDirectory loads the flows that config selects, including those with problems.
func loadDirectory(ctx context.Context, directory string, config maestro.Config) (flows []maestro.Bundle, err error) {
	files, err := maestro.ListFlowFiles(directory)
	if err != nil {
		return nil, ErrNotFound.New("%w", err)
	}
	if len(files) == 0 {
		return nil, ErrNotFound.New("%s contains no .yaml flow file", directory).WithNext("pass the directory that contains the flows")
	}
	files = slices.DeleteFunc(files, func(file string) bool { return !config.MatchesFile(maestro.ShortenPath(directory, file)) })
	if len(files) == 0 && len(config.Globs) == 0 {
		return nil, ErrNotFound.New("%s has flows only in subdirectories", directory).WithNext(`pass a subdirectory, or add flows: ["**"] to its config.yaml`)
	}
	if len(files) == 0 {
		return nil, ErrNotFound.New("no flow in %s matches the globs %q", directory, config.Globs).WithNext("correct the flows key in %s", config.File)
	}
	for _, file := range files {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		flow := maestro.Load(file)
		if config.MatchesTags(flow.Flow) {
			flows = append(flows, flow)
		}
	}
	if len(flows) == 0 {
		return nil, ErrNotFound.New("no flow in %s matches includeTags %q and excludeTags %q", directory, config.IncludeTags, config.ExcludeTags).
			WithNext("correct the tags in the flags or in config.yaml")
	}
	return flows, nil
}

// planDirectory plans the flows in directory. An invalid flow gets its own result, so that the other flows still run.
func planDirectory(ctx context.Context, caller op.Caller, directory string, in runInput) (*suitePlan, error) {
	inputValues, err := in.parseValues()
	if err != nil {
		return nil, err
	}
	config, err := in.loadConfig(caller, directory)
	if err != nil {
		return nil, err
	}
	if len(config.Problems) > 0 {
		return nil, ErrInvalid.New("%s", strings.Join(formatProblems(config.Problems, caller.Dir), "\n")).
			WithNext("fix the reported problem, then: rnws flow check %s", apierror.QuoteShellArg(directory)).WithDetail("problems", config.Problems)
	}
	flows, err := loadDirectory(ctx, directory, config)
	if err != nil {
		return nil, err
	}
	flows, sequenceLength, err := config.OrderFlows(flows)
	if err != nil {
		return nil, ErrInvalid.New("%s:%d: %w", config.File, config.FlowsOrderLine, err).WithNext("use each flow's name, or else its file name without the extension")
	}
	plan := &suitePlan{directory: directory}
	if config.StopsOnFailure {
		plan.dependentCount = sequenceLength
	}
	for _, bundle := range flows {
		flow := loadedFlow{bundle, maestro.TrimExtension(maestro.ShortenPath(directory, bundle.File))}
		if len(bundle.Problems) > 0 {
			plan.addResult(flow, Broken, strings.Join(formatProblems(bundle.Problems, caller.Dir), "\n"))
		} else {
			plan.addFlow(flow, inputValues, caller.Environ)
		}
	}
	return plan, nil
}

// runDirectory runs the flows in directory on one device, since the flows of a Maestro suite may depend on each
// other's state.
func runDirectory(ctx context.Context, env runEnv, directory string, in runInput) (SuiteResult, error) {
	plan, err := planDirectory(ctx, env.Caller(), directory, in)
	if err != nil {
		return SuiteResult{}, err
	}
	return runSuite(ctx, env, plan, in.suiteInput, func(ctx context.Context, use func(context.Context, DeviceEnv) error) error {
		if err := env.RequireDevice(ctx); err != nil {
			return err
		}
		return use(ctx, env)
	})
}
