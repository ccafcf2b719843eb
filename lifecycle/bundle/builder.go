// Package bundle requests bundles from a project's Metro, to check that they build, to list their modules, and to warm
// the cache.
package bundle

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle/metro"
	"rnws/workspace"
)

// ErrBuildFailed is returned when a required bundle cannot be built.
var ErrBuildFailed = apierror.Define("BUNDLE_FAILED", "Metro could not build a bundle that the call requires, or the response was incomplete.", "rnws errors")

// ErrUnsupportedBundler is returned for a development server other than Metro.
var ErrUnsupportedBundler = apierror.Define("BUNDLER_UNSUPPORTED", "The project's development server is not Metro, as with Re.Pack, so rnws cannot check its builds.", "rnws logs --source metro")

const progressInterval = 500 * time.Millisecond

// Builder requests the bundles of Project from its running Metro.
type Builder struct {
	Project      workspace.Project
	Client       metro.Client
	LastPlatform string // platform of the last bundle that an app requested, or ""
}

// Variant is the entry file and the build options of one bundle.
type Variant struct {
	Entry    string `json:"entry"` // relative to the project root; "" is the app's default entry
	Platform string `json:"platform"`
	Dev      bool   `json:"dev"`
	Minify   bool   `json:"minify"`

	isLazy bool // omit modules that are imported dynamically
}

func (v Variant) String() string {
	name := v.Platform + " release"
	if v.Dev {
		name = v.Platform + " dev"
	}
	if v.Minify {
		name += " minified"
	}
	if v.Entry != "" {
		name += " " + v.Entry
	}
	return name
}

// WarmUp builds the bundle that an app on platform will request.
func (b Builder) WarmUp(ctx context.Context, platform string) error {
	return b.requireBundle(ctx, Variant{Platform: platform, Dev: true, isLazy: true}, io.Discard)
}

// waitForWatcher waits until Metro has processed the files saved just before the call.
func (b Builder) waitForWatcher(ctx context.Context) error {
	if err := b.Client.WaitForWatcher(ctx); err != nil {
		return b.wrapRequestError(ctx, err)
	}
	return nil
}

// requireBundle calls buildVariant, and returns an error if the build fails.
func (b Builder) requireBundle(ctx context.Context, variant Variant, body io.Writer) error {
	result, err := b.buildVariant(ctx, variant, body)
	if err != nil || result.Failure == nil {
		return err
	}
	return ErrBuildFailed.New("the %s bundle of %s does not build: %s", variant, b.Project.FullName(), result.Failure.Message).
		WithNext("rnws bundle -p %s --platform %s", apierror.QuoteShellArg(b.Project.FullName()), variant.Platform)
}

func (b Builder) buildVariant(ctx context.Context, variant Variant, body io.Writer) (result metro.BuildResult, err error) {
	op.ReportProgress(ctx, "building %s", variant)
	var lastReportTime time.Time
	reportProgress := func(doneCount, totalCount int) {
		if time.Since(lastReportTime) >= progressInterval {
			lastReportTime = time.Now()
			op.ReportProgress(ctx, "building %s: %d of %d modules", variant, doneCount, totalCount)
		}
	}
	for _, path := range listRequestPaths(b.Project, variant) {
		if result, err = b.Client.Build(ctx, path, body, reportProgress); err != nil {
			return result, b.wrapRequestError(ctx, err)
		}
		if result.StatusCode != http.StatusNotFound {
			break
		}
	}
	if result.Failure == nil && !result.IsFromMetro {
		return result, ErrUnsupportedBundler.New("the development server of %s is not Metro, and its response does not show whether the %s bundle built", b.Project.FullName(), variant).
			WithNext("rnws logs --source metro, or run the bundler's own bundle command")
	}
	failure := result.Failure
	if failure != nil && result.StatusCode == http.StatusNotFound {
		failure.File = "" // for a missing entry, Metro reports its root directory as the file
	} else if failure != nil && failure.File != "" && !filepath.IsAbs(failure.File) {
		failure.File = filepath.Join(b.Project.Root, failure.File)
	}
	return result, nil
}

func (b Builder) wrapRequestError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return ErrBuildFailed.New("the request to the Metro of %s failed: %w", b.Project.FullName(), err).WithNext("rnws logs --source metro")
}
