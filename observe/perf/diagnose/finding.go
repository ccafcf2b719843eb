package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/textfmt"
	"rnws/observe/inject"
)

// The rule IDs, as they appear in findings.
const (
	ruleCrash           = "crash"
	ruleBuild           = "build"
	ruleErrors          = "errors"
	ruleStuck           = "stuck-loading"
	ruleStale           = "stale-code"
	ruleFrameRate       = "low-frame-rate"
	ruleBlocking        = "js-blocking"
	ruleLongTask        = "long-task"
	ruleRenders         = "needless-renders"
	ruleHeap            = "heap-growth"
	ruleSlowRequest     = "slow-request"
	ruleFailingRequest  = "failing-request"
	ruleRepeatedRequest = "repeated-request"
	ruleForeignService  = "foreign-service"
)

var allRules = []string{
	ruleCrash, ruleBuild, ruleErrors, ruleStuck, ruleStale, ruleFrameRate, ruleBlocking, ruleLongTask, ruleRenders, ruleHeap,
	ruleSlowRequest, ruleFailingRequest, ruleRepeatedRequest, ruleForeignService,
}

// Severity is the urgency of a finding.
type Severity string

// The values of Severity.
const (
	Critical Severity = "critical"
	High     Severity = "high"
	Medium   Severity = "medium"
)

func (s Severity) getRank() int { return slices.Index([]Severity{Critical, High, Medium}, s) }

// Finding is one problem that a rule has detected.
type Finding struct {
	Rule        string   `json:"rule"`
	Severity    Severity `json:"severity"`
	Title       string   `json:"title"`
	Threshold   string   `json:"threshold,omitempty"` // the setting and its value
	Evidence    string   `json:"evidence"`
	Interaction string   `json:"interaction,omitempty"` // the last press before the finding
	Source      string   `json:"source,omitempty"`      // file:line:column
	Suggestion  string   `json:"suggestion"`

	eventTime      time.Time
	origin         inject.Origin // resolved to Source by resolveSources
	thresholdRatio float64       // the measured value divided by the threshold
}

// performanceRules report that the app is slow or wasteful. The other rules report a failure.
var performanceRules = []string{ruleFrameRate, ruleBlocking, ruleLongTask, ruleRenders, ruleHeap, ruleSlowRequest, ruleRepeatedRequest}

// compareUrgency orders findings by severity, then failures before performance findings, then by thresholdRatio.
func compareUrgency(first, second Finding) int {
	getKindRank := func(finding Finding) int {
		if slices.Contains(performanceRules, finding.Rule) {
			return 1
		}
		return 0
	}
	return cmp.Or(
		cmp.Compare(first.Severity.getRank(), second.Severity.getRank()),
		cmp.Compare(getKindRank(first), getKindRank(second)),
		cmp.Compare(second.thresholdRatio, first.thresholdRatio),
	)
}

// withThreshold records the exceeded setting, and derives the severity from ratio, the measured value divided by the
// threshold.
func (f Finding) withThreshold(setting string, threshold int, ratio float64) Finding {
	f.Threshold = fmt.Sprint(setting, " ", threshold)
	f.thresholdRatio = ratio
	f.Severity = Medium
	if ratio >= 2 {
		f.Severity = High
	}
	return f
}

// SkippedRule is a rule whose data is partly or entirely missing.
type SkippedRule struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Result is the output of Diagnose.
type Result struct {
	Findings     []Finding     `json:"findings"` // sorted by descending severity
	OmittedCount int           `json:"omitted,omitempty"`
	SkippedRules []SkippedRule `json:"unchecked"`
	PassedRules  []string      `json:"passed"`
	Warning      string        `json:"caution,omitempty"`
	From         time.Time     `json:"from"`
	NextCursor   string        `json:"next"` // pass as --since to analyze only later events

	maxReplyBytes int
}

func (f Finding) formatText() string {
	lines := []string{fmt.Sprintf("%s %s: %s", f.Severity, f.Rule, f.Title)}
	for _, field := range [][2]string{{"at", f.Source}, {"evidence", f.Evidence}, {"threshold", f.Threshold}, {"after", f.Interaction}, {"try", f.Suggestion}} {
		if field[1] != "" {
			lines = append(lines, field[0]+": "+field[1])
		}
	}
	return strings.Join(lines, "\n  ") + "\n"
}

// Text formats the result. To fit maxReplyBytes it drops the least severe findings, never the list of skipped rules.
func (r Result) Text() string {
	var trailer strings.Builder
	for i, skippedRule := range r.SkippedRules {
		if i > 0 && r.SkippedRules[i-1].Reason == skippedRule.Reason {
			trailer.WriteString(", " + skippedRule.Rule)
		} else {
			trailer.WriteString("not checked: " + skippedRule.Rule)
		}
		if i+1 == len(r.SkippedRules) || r.SkippedRules[i+1].Reason != skippedRule.Reason {
			trailer.WriteString(": " + skippedRule.Reason + "\n")
		}
	}
	if len(r.PassedRules) > 0 {
		trailer.WriteString("passed: " + strings.Join(r.PassedRules, ", ") + "\n")
	}
	if r.Warning != "" {
		trailer.WriteString(r.Warning + "\n")
	}
	trailer.WriteString("-- what comes later: --since " + r.NextCursor)

	const footerBytes = 100
	text := fmt.Sprintf("%s since %s\n", textfmt.FormatCount(len(r.Findings)+r.OmittedCount, "finding"), r.From.Format(time.TimeOnly))
	replyBudget := textfmt.NewBudget(r.maxReplyBytes, len(text)+trailer.Len()+footerBytes)
	for i, finding := range r.Findings {
		isWithinBudget := replyBudget.Consume(len(finding.formatText()))
		if i > 0 && !isWithinBudget {
			r.OmittedCount += len(r.Findings) - i
			break
		}
		text += finding.formatText()
	}
	if r.OmittedCount > 0 {
		text += fmt.Sprintf("-- %s omitted: narrow the range\n", textfmt.FormatAgreement(r.OmittedCount, "less severe finding is", "less severe findings are"))
	}
	return text + trailer.String()
}

// groupBy groups items by key, in order of first occurrence.
func groupBy[T any](items []T, getKey func(T) string) (groups [][]T) {
	indexes := map[string]int{}
	for _, item := range items {
		index, hasGroup := indexes[getKey(item)]
		if !hasGroup {
			index = len(groups)
			indexes[getKey(item)] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], item)
	}
	return groups
}
