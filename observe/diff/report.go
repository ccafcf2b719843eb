package diff

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/redact"
	"rnws/locks"
	"rnws/observe/media"
	"rnws/workspace/gitbase"
)

// A report is three artifacts with one name and these extensions.
const (
	htmlExtension     = ".diff.html"
	markdownExtension = ".diff.md"
	entryExtension    = ".diff.json"
)

// ReportEntry describes a stored report.
type ReportEntry struct {
	Name        string       `json:"name"` // the artifact name of the HTML report
	Time        time.Time    `json:"time"`
	Base        gitbase.Base `json:"base"`
	Device      string       `json:"device"`
	Flows       []string     `json:"flows"`
	ChangeCount int          `json:"changes"`
}

// IsReportName reports whether name is the artifact name of an HTML report.
func IsReportName(name string) bool { return strings.HasSuffix(name, htmlExtension) }

// ListReports returns the newest maxCount reports in a project's artifact directory, newest first.
func ListReports(artifactDirectory string, maxCount int) []ReportEntry {
	reports := []ReportEntry{}
	files, _ := os.ReadDir(artifactDirectory) // the directory does not exist until the first artifact
	for _, file := range slices.Backward(files) {
		if len(reports) == maxCount || !strings.HasSuffix(file.Name(), entryExtension) {
			continue
		}
		entry, err := locks.ReadRecord[ReportEntry](filepath.Join(artifactDirectory, file.Name()))
		if err == nil && locks.FileExists(filepath.Join(artifactDirectory, entry.Name)) {
			reports = append(reports, entry)
		}
	}
	slices.SortFunc(reports, func(a, b ReportEntry) int { return b.Time.Compare(a.Time) })
	return reports
}

// writeReports stores the reports of result as artifacts, and returns result with their paths.
func writeReports(env env, input diffInput, result Result, comparisons []*flowComparison) (Result, error) {
	result = redact.Value(env.Timeline().Redactor(), result)
	entry := ReportEntry{Time: time.Now(), Base: result.Base, Device: result.Device, ChangeCount: len(result.Changes)}
	for _, flowResult := range result.Flows {
		entry.Flows = append(entry.Flows, flowResult.ID)
	}
	page, err := renderHTML(env.Project().FullName(), entry.Time, result, comparisons)
	if err != nil {
		return Result{}, err
	}
	if result.Report, err = media.WriteArtifact(env, "*"+htmlExtension, page); err != nil {
		return Result{}, err
	}
	stem := strings.TrimSuffix(result.Report, htmlExtension)
	entry.Name = filepath.Base(result.Report)
	result.Summary = stem + markdownExtension
	summary := []byte(renderMarkdown(result))
	if err := errors.Join(os.WriteFile(result.Summary, summary, 0o600), locks.WriteRecord(stem+entryExtension, entry)); err != nil {
		return Result{}, err
	}
	for _, output := range []struct {
		requestedPath string
		content       []byte
		resultPath    *string
	}{{input.HTML, page, &result.Report}, {input.Markdown, summary, &result.Summary}} {
		if output.requestedPath == "" {
			continue
		}
		path := env.Caller().ResolvePath(output.requestedPath)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, output.content, 0o600)); err != nil {
			return Result{}, apierror.InvalidInput.New("cannot write %s: %w", path, err).WithNext("copy it from %s", *output.resultPath)
		}
		*output.resultPath = path
	}
	return result, nil
}
