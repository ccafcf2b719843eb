package verify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"rnws/lifecycle/metro"
	"rnws/observe/coverage"
	"rnws/workspace/gitbase"
)

const noPreloadReason = "Metro runs without this version of rnws's preload; stop it if it is external, or else rnws restart"

// analyzedFile is a changed file with its category and its changed functions.
type analyzedFile struct {
	changedFile
	ignoreReason  string // why the file need not run
	unknownReason string // why the file cannot be measured
	isUnrelated   bool   // the file cannot affect the app

	baseHash string
	outline  coverage.Outline
	changed  []int // indexes in outline
}

func (f analyzedFile) isMeasurable() bool { return f.ignoreReason == "" && f.unknownReason == "" }

// analyzer determines what has changed in files, with the parser of the project's Metro.
type analyzer struct {
	worktree
	metro     metro.Client
	platform  string
	hasBundle bool            // the platform's bundle builds, so modules is complete
	modules   map[string]bool // the names of the bundled modules, except libraries
	// callFiles describes the files that the call itself reads or writes, by absolute path.
	callFiles map[string]string
}

// describeUnrelated returns a description of file if it cannot affect the app, and "" otherwise.
func (a analyzer) describeUnrelated(file changedFile) string {
	if a.modules[file.name] {
		return ""
	}
	return cmp.Or(a.callFiles[a.getAbsolutePath(file.path)], matchRules(unrelatedRules, file.path))
}

// getCategory returns a description of file if it affects the app other than by running in it, and "" otherwise.
func (a analyzer) getCategory(file changedFile) string {
	// A bundled script such as src/api.config.ts is app code. Build tools also read app.json and .env files.
	if a.modules[file.name] && metro.HasSourceExtension(file.name) && path.Ext(file.name) != ".json" {
		return ""
	}
	return matchRules(unmeasurableRules, file.path)
}

// analyzeFile compares file with its content in commit.
func (a analyzer) analyzeFile(ctx context.Context, file changedFile, commit string) (analyzedFile, error) {
	result := analyzedFile{changedFile: file}
	if description := a.describeUnrelated(file); description != "" {
		result.ignoreReason = description
		result.isUnrelated = true
		return result, nil
	}
	if directory := findUnusedPackage(a.project, file.name, a.modules); directory != "" && a.hasBundle && len(a.modules) > 0 {
		result.ignoreReason = "the app does not use the package in " + directory
		return result, nil
	}
	category := a.getCategory(file)
	switch {
	case file.kind == gitbase.Deleted && category == "":
		result.ignoreReason = "deleted"
	case file.kind != gitbase.Deleted && metro.HasSourceExtension(file.name):
		if err := a.compareSource(ctx, &result, commit); err != nil {
			return result, err
		}
	case a.modules[file.name]:
		result.unknownReason = "it is an asset or a style sheet, which has no code to execute"
	default:
		result.unknownReason = "it is not JavaScript"
	}
	if category != "" && result.ignoreReason == "" {
		result.unknownReason = "it is " + category
	}
	return result, nil
}

// compareSource sets the changed functions of file, or the reason why it has none.
func (a analyzer) compareSource(ctx context.Context, file *analyzedFile, commit string) (err error) {
	file.outline, file.unknownReason, err = a.readOutline(ctx, file.changedFile)
	if err != nil || file.unknownReason != "" {
		return err
	}
	baseSource := ""
	if file.kind != gitbase.Added {
		if baseSource, err = a.RunGit(ctx, "cat-file", "blob", commit+":"+file.path); err != nil {
			return err
		}
	}
	file.baseHash = hashContent(strings.NewReader(baseSource))
	baseOutline, problem, err := a.parseSource(ctx, file.name, baseSource)
	if err != nil {
		return err
	}
	if problem != "" {
		baseOutline = coverage.Outline{{Parent: -1}} // all code counts as new
	}
	file.changed = file.outline.ListChanged(baseOutline)
	if len(file.changed) == 0 {
		file.ignoreReason = "only comments, types or formatting changed"
	}
	return nil
}

// readOutline returns the outline of file, or the reason why it has none.
func (a analyzer) readOutline(ctx context.Context, file changedFile) (outline coverage.Outline, problem string, err error) {
	if file.hash == "" {
		return nil, "it is not a readable file", nil
	}
	source, err := os.ReadFile(a.getAbsolutePath(file.path))
	if err != nil {
		return nil, "it cannot be read: " + err.Error(), nil //nolint:nilerr // reported as the problem
	}
	return a.parseSource(ctx, file.name, string(source))
}

func (a analyzer) parseSource(ctx context.Context, name, source string) (outline coverage.Outline, problem string, err error) {
	if len(source) > metro.MaxSourceBytes {
		return nil, fmt.Sprintf("it has %d bytes, and the limit is %d", len(source), metro.MaxSourceBytes), nil
	}
	response, err := a.metro.FetchOutline(ctx, name, strings.ReplaceAll(source, "\r\n", "\n"))
	switch {
	case errors.Is(err, metro.ErrNotServed):
		return nil, noPreloadReason, nil
	case response.Problem != "":
		return nil, "it cannot be parsed: " + response.Problem, nil
	default:
		return response.Functions, "", err
	}
}
