package flow

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/redact"
	"rnws/observe/flow/maestro"
	"rnws/observe/media"
	"rnws/workspace"
)

type junitSuite struct {
	Name      string      `xml:"name,attr"`
	Tests     int         `xml:"tests,attr"`
	Failures  int         `xml:"failures,attr"`
	Errors    int         `xml:"errors,attr"`
	Skipped   int         `xml:"skipped,attr,omitempty"`
	Time      float64     `xml:"time,attr"`
	Timestamp string      `xml:"timestamp,attr"`
	Cases     []junitCase `xml:"testcase"`
}

type junitCase struct {
	ID         string           `xml:"id,attr,omitempty"`
	Name       string           `xml:"name,attr"`
	Class      string           `xml:"classname,attr"`
	File       string           `xml:"file,attr,omitempty"`
	Time       float64          `xml:"time,attr"`
	Properties *junitProperties `xml:"properties"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Skipped    *junitProblem    `xml:"skipped"`
}

type junitProperties struct {
	Items []junitProperty `xml:"property"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

// setMaestroFields names the test case as Maestro does, so that a CI server keeps the flow's history.
func (c *junitCase) setMaestroFields(redactor *redact.Redactor, flow *maestro.Flow, root string) {
	c.ID = flow.GetName()
	c.Name = flow.GetName()
	c.Class = flow.GetName()
	c.File = maestro.ShortenPath(root, flow.File)
	var properties []junitProperty
	for _, property := range flow.Properties {
		switch property.Name {
		case "junitId":
			c.ID = property.Value
		case "junitClassname":
			c.Class = property.Value
		default:
			properties = append(properties, junitProperty{property.Name, redactor.Text(property.Value)})
		}
	}
	if len(flow.Tags) > 0 {
		properties = append(properties, junitProperty{"tags", strings.Join(flow.Tags, ", ")})
	}
	if len(properties) > 0 {
		c.Properties = &junitProperties{properties}
	}
}

type junitProblem struct {
	Type    Outcome `xml:"type,attr"`
	Message string  `xml:"message,attr"`
	Text    string  `xml:",chardata"`
}

// addCase adds testCase with the element that problem's type selects. A skipped flow is reported as an error, since CI
// treats JUnit's skipped as a pass.
func (s *junitSuite) addCase(testCase junitCase, problem *junitProblem) {
	switch problem.Type {
	case Passed:
	case Regression:
		testCase.Failure = problem
		s.Failures++
	case Inapplicable:
		testCase.Skipped = problem
		s.Skipped++
	default:
		testCase.Error = problem
		s.Errors++
	}
	s.Tests++
	s.Cases = append(s.Cases, testCase)
}

func newJUnitSuite(name string, startTime time.Time, milliseconds int64) junitSuite {
	return junitSuite{Name: name, Time: float64(milliseconds) / 1000, Timestamp: startTime.UTC().Format("2006-01-02T15:04:05")}
}

func (s *junitSuite) formatDocument() []byte {
	document, _ := xml.MarshalIndent(struct { // cannot fail: only strings and numbers
		XMLName xml.Name    `xml:"testsuites"`
		Suite   *junitSuite `xml:"testsuite"`
	}{Suite: s}, "", "  ")
	return []byte(xml.Header + string(document) + "\n")
}

// formatJUnit returns report as JUnit XML.
func formatJUnit(redactor *redact.Redactor, project workspace.Project, report SuiteResult, startTime time.Time) []byte {
	suite := newJUnitSuite(project.Name, startTime, report.Milliseconds)
	for _, flowResult := range report.Flows {
		testCase := junitCase{Name: flowResult.ID, Class: project.Name, Time: float64(flowResult.Milliseconds) / 1000}
		if report.Directory != "" {
			testCase.setMaestroFields(redactor, flowResult.flow, project.Root)
		}
		suite.addCase(testCase, &junitProblem{flowResult.Outcome, redactor.Text(flowResult.getReason()), redactor.Text(flowResult.FormatOutcome())})
	}
	return suite.formatDocument()
}

func writeJUnit(env reportEnv, path string, report SuiteResult, startTime time.Time) (string, error) {
	document := formatJUnit(env.Timeline().Redactor(), env.Project(), report, startTime)
	if path == "" {
		return media.WriteArtifact(env, "suite-*.xml", document)
	}
	path = env.Caller().ResolvePath(path)
	if err := writeDocument(path, document); err != nil {
		return "", apierror.InvalidInput.New("the run is %s, and its report cannot be written: %w", formatOutcome(report.Passed), err).WithNext("rnws flow history")
	}
	return path, nil
}

func writeDocument(path string, document []byte) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, document, 0o644))
}

// TestCase is an entry in the JUnit report of another operation.
type TestCase struct {
	Class, Name      string
	Outcome          Outcome // Regression is a failure, Inapplicable is skipped, and any other except Passed is an error
	Message, Details string
	Milliseconds     int64
}

// WriteTestCases writes cases as JUnit XML to the caller's path, and returns the absolute path.
func WriteTestCases(env reportEnv, path string, cases []TestCase, startTime time.Time) (string, error) {
	redactor := env.Timeline().Redactor()
	suite := newJUnitSuite(env.Project().Name, startTime, time.Since(startTime).Milliseconds())
	for _, entry := range cases {
		testCase := junitCase{Name: entry.Name, Class: suite.Name + "." + entry.Class, Time: float64(entry.Milliseconds) / 1000}
		suite.addCase(testCase, &junitProblem{entry.Outcome, redactor.Text(entry.Message), redactor.Text(entry.Details)})
	}
	path = env.Caller().ResolvePath(path)
	if err := writeDocument(path, suite.formatDocument()); err != nil {
		return "", apierror.InvalidInput.New("the JUnit report cannot be written: %w", err).WithNext("pass another path as --junit")
	}
	return path, nil
}
