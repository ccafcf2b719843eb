//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rnws/internal/op"
	"rnws/supervisor/operations"
	"rnws/test/harness"
)

// scenario is an environment that is built in a small and a large size, and the cases that run in it, in order.
type scenario struct {
	name  string
	build func(*fixture)
	cases []benchCase
}

// benchCase is one row of the operations table.
type benchCase struct {
	operation  string
	largeInput string         // describes the large input
	round      func(*fixture) // calls fixture.timeOperation once, and restores the state for the next round
}

func init() {
	registerRow(90, "operations", func(t *testing.T) {
		scenarios := []scenario{newWorkspaceScenario(), newHistoryScenario(), newDeviceScenario(), newAppScenario(), newWebScenario(), newSimulatorScenario(), newVerifyScenario()}
		for _, operation := range operations.All {
			if !slices.ContainsFunc(scenarios, func(s scenario) bool { return slices.ContainsFunc(s.cases, matchOperation(operation)) }) {
				t.Errorf("no benchmark case measures operation %q", operation.Name)
			}
		}
		measurements := map[*benchCase]map[string]string{}
		for _, s := range scenarios {
			t.Run(s.name, func(t *testing.T) {
				for _, size := range []string{"small", "large"} {
					t.Run(size, func(t *testing.T) { s.runCases(t, size, measurements) })
				}
			})
		}
		printOperations(scenarios, measurements)
	})
}

func matchOperation(operation *op.Operation) func(benchCase) bool {
	return func(t benchCase) bool { return t.operation == operation.Name }
}

func (s scenario) runCases(t *testing.T, size string, measurements map[*benchCase]map[string]string) {
	r := &fixture{Env: harness.New(t), isLarge: size == "large"}
	s.build(r)
	r.agent = r.StartAgent(r.dir)
	for i := range s.cases {
		currentCase := &s.cases[i]
		t.Run(currentCase.operation, func(subtest *testing.T) {
			r.T, r.operation, r.isPrepared = subtest, findOperation(currentCase.operation), false
			defer func() { r.T = t }()
			if measurements[currentCase] == nil {
				measurements[currentCase] = map[string]string{}
			}
			for _, frontend := range []string{"CLI", "MCP"} {
				r.isMCP = frontend == "MCP"
				measurements[currentCase][frontend+" "+size] = r.measureMedian(currentCase.round)
			}
		})
	}
}

// measureMedian returns the median of five rounds, or of three or one if the rounds are slow.
func (r *fixture) measureMedian(round func(*fixture)) string {
	const maxRounds, timeBudget = 5, 500 * time.Millisecond
	if r.isMCP && r.isCLIOnly {
		return "CLI only"
	}
	var durations []time.Duration
	r.setupTime = 0
	for startTime := time.Now(); len(durations)%2 == 0 || len(durations) < maxRounds && time.Since(startTime)-r.setupTime < timeBudget; {
		r.elapsed = 0
		round(r)
		if r.elapsed == 0 {
			r.T.Fatalf("the round of %s did not call timeOperation", r.operation.Name)
		}
		durations = append(durations, r.elapsed.Round(time.Microsecond))
	}
	r.T.Log(r.operation.Name, durations)
	slices.Sort(durations)
	return formatNumber(durations[len(durations)/2].Seconds() * 1000)
}

func printOperations(scenarios []scenario, measurements map[*benchCase]map[string]string) {
	columns := []string{"CLI small", "CLI large", "MCP small", "MCP large"}
	fmt.Println("\n| Operation | Large input | " + strings.Join(columns, " | ") + " |\n|---|---|--:|--:|--:|--:|")
	for _, operation := range operations.All {
		for _, s := range scenarios {
			for i, currentCase := range s.cases {
				if cells := measurements[&s.cases[i]]; cells != nil && currentCase.operation == operation.Name {
					line := []string{"`" + currentCase.operation + "`", currentCase.largeInput}
					for _, column := range columns {
						line = append(line, cells[column])
					}
					fmt.Println("| " + strings.Join(line, " | ") + " |")
				}
			}
		}
	}
}
