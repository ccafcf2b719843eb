package bundle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/lifecycle/metro"
)

// Check is the operation `rnws bundle`.
var Check = op.Define(op.Spec{
	Name:     "bundle",
	Summary:  "Build the app's bundle; report duration, size and error locations",
	Hint:     "Build the bundle; report size and errors",
	Examples: []string{"rnws bundle --platform android"},
	Help: "Builds each variant on the running Metro, including dynamic imports. The preset quick is one development " +
		"bundle, for the last used platform or else iOS; release is Android and iOS, minified; full is both " +
		"platforms in both modes. Other options override the preset. Exits with status 1 if a bundle fails.",
	Tool: "bundle", Effect: op.Read, Requires: op.Metro, HasAppData: true, Timeout: 20 * time.Minute,
}, runCheck)

var nativePlatforms = []string{"android", "ios"}

type checkEnv interface {
	Bundler() Builder
}

type checkInput struct {
	Preset    string   `json:"preset" help:"set of bundle variants to build" hint:"variant set" enum:"quick,release,full" default:"quick"`
	Platforms []string `json:"platform" help:"build for these platforms" hint:"build targets" enum:"android,ios,web"`
	Entries   []string `json:"entry" help:"entry files to build instead of the app's entry file, relative to the app directory" hint:"entry files"`
	Dev       *bool    `json:"dev" help:"build only in development mode, or with --dev=false only in release mode" hint:"false for release"`
	Minify    *bool    `json:"minify" help:"minify the code" hint:"minify output"`
	op.TimeoutInput
}

func (in checkInput) listVariants(builder Builder) ([]Variant, error) {
	platforms := nativePlatforms
	devModes := []bool{true, false}
	minify := false
	switch in.Preset {
	case "quick":
		platforms = []string{cmp.Or(builder.LastPlatform, "ios")}
		devModes = []bool{true}
	case "release":
		devModes = []bool{false}
		minify = true
	}
	if len(in.Platforms) > 0 {
		platforms = in.Platforms
	}
	if in.Dev != nil {
		devModes = []bool{*in.Dev}
	}
	if in.Minify != nil {
		minify = *in.Minify
	}
	entries := make([]string, max(len(in.Entries), 1))
	for i, entry := range in.Entries {
		var err error
		if entries[i], err = normalizeEntry(builder.Project, entry); err != nil {
			return nil, err
		}
	}
	var variants []Variant
	for _, entry := range entries {
		for _, platform := range platforms {
			for _, dev := range devModes {
				variant := Variant{Entry: entry, Platform: platform, Dev: dev, Minify: minify}
				if !slices.Contains(variants, variant) {
					variants = append(variants, variant)
				}
			}
		}
	}
	return variants, nil
}

// CheckResult is the result of Check.
type CheckResult struct {
	OK      bool            `json:"ok"`
	Results []VariantResult `json:"results"`
}

// VariantResult is the build result of one variant.
type VariantResult struct {
	Variant
	OK           bool           `json:"ok"`
	Milliseconds int64          `json:"ms"`
	Bytes        int64          `json:"bytes"`
	Error        *metro.Failure `json:"error,omitempty"`
}

func runCheck(ctx context.Context, env checkEnv, input checkInput) (CheckResult, error) {
	builder := env.Bundler()
	variants, err := input.listVariants(builder)
	if err != nil {
		return CheckResult{}, err
	}
	if err := builder.waitForWatcher(ctx); err != nil {
		return CheckResult{}, err
	}
	report := CheckResult{OK: true}
	for _, variant := range variants {
		startTime := time.Now()
		buildResult, err := builder.buildVariant(ctx, variant, io.Discard)
		if err != nil {
			return CheckResult{}, err
		}
		report.OK = report.OK && buildResult.Failure == nil
		report.Results = append(report.Results, VariantResult{variant, buildResult.Failure == nil, time.Since(startTime).Milliseconds(), buildResult.Size, buildResult.Failure})
	}
	return report, nil
}

// HasFailure reports whether a bundle failed, in which case the command exits with status 1.
func (r CheckResult) HasFailure() bool { return !r.OK }

// Text returns one line per bundle, followed by each distinct error.
func (r CheckResult) Text() string {
	var rows [][]string
	var failures []string
	for _, result := range r.Results {
		duration := fmt.Sprintf("%.1fs", float64(result.Milliseconds)/1000)
		failure := result.Error
		if failure == nil {
			rows = append(rows, []string{"ok", result.String(), duration, humanize.Bytes(uint64(result.Bytes))})
			continue
		}
		rows = append(rows, []string{"FAILED", result.String(), duration, strings.TrimSpace(failure.Type + " " + failure.FormatLocation())})
		text := strings.TrimRight(failure.Message+"\n"+failure.CodeFrame, "\n")
		if !slices.Contains(failures, text) {
			failures = append(failures, text)
		}
	}
	return strings.Join(append([]string{textfmt.FormatTable(rows)}, failures...), "\n\n")
}
