package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"rnws/internal/textfmt"
	"rnws/workspace"
)

// Severity is the level of a finding, or the highest level among a report's findings.
type Severity string

// Values of Severity.
const (
	OK      Severity = "ok"
	Warning Severity = "warning"
	Error   Severity = "error"
)

// Report is the output of Check.
type Report struct {
	Severity Severity         `json:"severity"`
	Findings []Finding        `json:"findings"`
	Projects []ProjectSummary `json:"projects"`
	Tools    []Tool           `json:"tools"`
}

// A Finding is one problem and its fix.
type Finding struct {
	Project     string   `json:"project"`
	Code        string   `json:"code"`
	Severity    Severity `json:"severity"`
	Message     string   `json:"message"`
	Paths       []string `json:"paths"`
	Fix         string   `json:"fix"`
	IsUncertain bool     `json:"unsure,omitempty"` // only --bundle can confirm the finding
	Copies      []Copy   `json:"copies,omitempty"`

	Related []RelatedDuplicate `json:"related,omitempty"`
}

// A RelatedDuplicate has the same cause as its finding, so the finding's fix removes it too.
type RelatedDuplicate struct {
	Package string `json:"package"`
	Code    string `json:"code"`
	Copies  []Copy `json:"copies"`
}

// A Copy is one installation of a package that must be bundled only once.
type Copy struct {
	Package   string   `json:"package"`
	Aliases   []string `json:"aliases,omitempty"` // the other names that it is installed under
	Version   string   `json:"version"`
	Path      string   `json:"path"`
	IsCertain bool     `json:"sure"`      // known to be in the bundle, as opposed to only reachable
	Chain     []string `json:"chain"`     // the shortest import chain, starting at the app
	Importers []string `json:"importers"` // the first few direct importers
}

// ProjectSummary describes one checked project, whether or not it has findings.
type ProjectSummary struct {
	Name      string `json:"name"`
	Root      string `json:"root"`
	Source    string `json:"source"` // static, config or bundle
	Node      string `json:"node"`
	Copies    []Copy `json:"copies"`
	Note      string `json:"note,omitempty"`
	WhyOutput string `json:"why,omitempty"`
}

// HasFailure reports whether the report has an error finding, in which case the command exits with 1.
func (r Report) HasFailure() bool { return r.Severity == Error }

func (r *Report) addFindings(project workspace.Project, findings ...Finding) {
	for _, finding := range findings {
		finding.Project = project.FullName()
		r.Findings = append(r.Findings, finding)
		if r.Severity != Error {
			r.Severity = finding.Severity
		}
	}
}

// Text returns the severity, the findings, a line for each project, and the optional tools.
func (r Report) Text() string {
	lines := []string{string(r.Severity) + ": " + formatCountOrNone(len(r.Findings), "finding")}
	for _, finding := range r.Findings {
		lines = append(lines, finding.formatLines()...)
	}
	for _, summary := range r.Projects {
		lines = append(lines, summary.formatLines()...)
	}
	var availableTools, missingTools []string
	for _, tool := range r.Tools {
		if tool.Problem != "" {
			lines = append(lines, tool.Name+": "+tool.Problem)
		}
		if tool.Available {
			availableTools = append(availableTools, tool.Name)
		} else {
			missingTools = append(missingTools, tool.Name)
		}
	}
	formatList := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "none") }
	return strings.Join(append(lines, "optional tools: "+formatList(availableTools)+"; not found: "+formatList(missingTools)), "\n")
}

func (f Finding) formatLines() []string {
	lines := []string{fmt.Sprintf("%s %s in %s: %s", f.Severity, f.Code, f.Project, f.Message)}
	for _, packageCopy := range f.Copies {
		lines = append(lines, "  "+packageCopy.Version+"  "+packageCopy.Path)
		if len(packageCopy.Chain) == 0 {
			continue
		}
		chainLine := "    via " + strings.Join(packageCopy.Chain, " > ")
		if otherImporters := packageCopy.Importers[1:]; len(otherImporters) > 0 {
			chainLine += "; also " + strings.Join(otherImporters, ", ")
		}
		lines = append(lines, chainLine)
	}
	for i := len(f.Copies); i < len(f.Paths); i++ {
		lines = append(lines, "  "+f.Paths[i])
	}
	if len(f.Related) > 0 {
		names := make([]string, len(f.Related))
		for i, related := range f.Related {
			names[i] = related.Package
		}
		lines = append(lines, "  duplicated by the same cause: "+strings.Join(names, ", "))
	}
	return append(lines, "  fix: "+f.Fix)
}

func (c ProjectSummary) formatLines() []string {
	var versions []string
	for _, packageCopy := range c.Copies {
		if packageCopy.Package == "react" || packageCopy.Package == "react-native" {
			versions = append(versions, packageCopy.Package+" "+packageCopy.Version)
		}
	}
	versions = append(versions, "Node "+cmp.Or(c.Node, "not found"))
	source := map[string]string{"static": "read from files", "config": "resolved with its Metro config", "bundle": "from Metro's bundle"}[c.Source]
	lines := []string{fmt.Sprintf("%s (%s): %s", c.Name, source, strings.Join(versions, ", "))}
	if c.Note != "" {
		lines = append(lines, "  "+c.Note)
	}
	if c.WhyOutput != "" {
		lines = append(lines, c.WhyOutput)
	}
	return lines
}

func formatCountOrNone(count int, noun string) string {
	if count == 0 {
		return "no " + noun + "s"
	}
	return textfmt.FormatCount(count, noun)
}
