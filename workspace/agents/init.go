// Package agents implements `rnws init`, which adds rnws to the configuration files of coding agents in a worktree. It
// only inserts text, so existing content is preserved byte for byte.
package agents

import (
	"context"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/workspace"
)

// ErrFileSkipped is returned if init could not edit a file.
var ErrFileSkipped = apierror.Define("FILE_LEFT_ALONE", "rnws init could not safely edit a file, and did not change it. The other files were updated.", "edit the file yourself, or correct it and repeat rnws init")

// Init is `rnws init`.
var Init = op.Define(op.Spec{
	Name:     "init",
	Summary:  "Add rnws's MCP server and guide to this repository's coding agents",
	Hint:     "sets up agents",
	Examples: []string{"rnws init claude"},
	Help: "Registers the MCP server in each client's file at the root of this worktree, and adds a short guide: a skill " +
		"for Claude Code, a section of AGENTS.md for the others. Other content, and an existing entry named rnws, is " +
		"preserved. Run init again to update the guide.",
	Tool: "metro_start", Action: "init", Effect: op.Act, IsLocal: true, Timeout: time.Minute,
}, runInit)

type initEnv interface{ Caller() op.Caller }

type initInput struct {
	Clients []string `json:"clients" help:"clients to configure; default: the clients that have config files in this worktree" enum:"claude,cursor,vscode,codex,opencode" op:"positional,cli"`
}

// FileResult is the result of editing one file.
type FileResult struct {
	Path   string `json:"path"`  // relative to the worktree root
	State  string `json:"state"` // created, updated, unchanged or left alone
	Reason string `json:"reason,omitempty"`
}

// InitResult is the result of Init.
type InitResult struct {
	Worktree string       `json:"worktree" redact:"-"`
	Files    []FileResult `json:"files"`
}

func (r InitResult) formatTable() string {
	var rows [][]string
	for _, file := range r.Files {
		rows = append(rows, []string{file.State, file.Path, file.Reason})
	}
	return "in " + r.Worktree + "\n" + textfmt.FormatTable(rows)
}

// Text returns the table of files, followed by the remaining manual steps.
func (r InitResult) Text() string {
	return r.formatTable() + "\nRestart the client, and approve the server when it asks. Commit these files, and every worktree has them."
}

func runInit(_ context.Context, env initEnv, input initInput) (InitResult, error) {
	worktreeRoot, _ := workspace.FindWorktree(env.Caller().Dir)
	workingDirectory, _ := workspace.ResolvePath(env.Caller().Dir) // on an error, only the install's own directory is searched
	installed, err := detectInstallation(worktreeRoot, workingDirectory)
	if err != nil {
		return InitResult{}, err
	}
	var edits []fileEdit
	for _, client := range listClients(worktreeRoot, installed) {
		if slices.Contains(input.Clients, client.name) || len(input.Clients) == 0 && findFirstExisting(worktreeRoot, client.markerPaths...) != "" {
			edits = append(edits, client.serverEdit, client.guideEdit)
		}
	}
	if len(edits) == 0 {
		return InitResult{}, apierror.InvalidInput.New("found no coding agent's files in %s; specify a client: claude, cursor, vscode, codex or opencode", worktreeRoot).
			WithNext("rnws init claude")
	}
	result := InitResult{Worktree: worktreeRoot}
	var skippedPaths []string
	for _, edit := range edits {
		if slices.ContainsFunc(result.Files, func(file FileResult) bool { return file.Path == edit.path }) {
			continue
		}
		fileResult := FileResult{Path: edit.path}
		var err error
		if fileResult.State, err = edit.apply(worktreeRoot); err != nil {
			fileResult.State = "left alone"
			fileResult.Reason = err.Error()
			skippedPaths = append(skippedPaths, edit.path)
		}
		result.Files = append(result.Files, fileResult)
	}
	if len(skippedPaths) > 0 {
		return InitResult{}, ErrFileSkipped.New("%s", result.formatTable()).WithDetail("files", result.Files).
			WithNext("fix %s and run rnws init again, or manually add the entry that rnws mcp --check prints", strings.Join(skippedPaths, " and "))
	}
	return result, nil
}
