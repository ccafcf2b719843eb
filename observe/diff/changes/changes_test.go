package changes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
)

type comparisonCase struct {
	name                             string
	edit                             func(testRuns)
	expectedChanges, expectedIgnored string
}

func checkComparisons(t *testing.T, cases []comparisonCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			runs := newTestRuns()
			test.edit(runs)
			changes, ignored := runs.compareRuns(t)
			if changes != test.expectedChanges || ignored != test.expectedIgnored {
				t.Errorf("expected changes:\n%s\nand ignored:\n%s\ngot changes:\n%s\nand ignored:\n%s", test.expectedChanges, test.expectedIgnored, changes, ignored)
			}
		})
	}
}

func shiftElements(checkpoint *Checkpoint, firstIndex int, distance float64) {
	for index := firstIndex; index < len(checkpoint.Screen.Elements); index++ {
		checkpoint.Screen.Elements[index].Rect.Y += distance
	}
}

func TestScreenChangeIsReportedOnceWithoutItsConsequences(t *testing.T) {
	checkComparisons(t, []comparisonCase{
		{"nothing", func(testRuns) {}, "", ""},
		{"text", func(r testRuns) {
			r.current.setTotal(2, "Sum")
			r.current.setTotal(3, "Sum: 2")
		}, `2 element [text "Total"] [text "Sum"]`, ""},
		{"color", func(r testRuns) {
			r.editBase(func(run *testRun) { run.setPayButtonColor(1, blue) })
			r.current.setPayButtonColor(1, blue)
			r.current.setPayButtonColor(2, green)
		}, `2 pixel [#0000ff in text "Pay"] [#00ff00 in text "Pay"]`, ""},
		{"text and color", func(r testRuns) {
			r.editBase(func(run *testRun) { run.setPayButtonColor(1, blue) })
			r.current.setPayButtonColor(1, green)
			r.current.setTotal(1, "Sum")
		}, `1 element [text "Total"] [text "Sum"]` + "\n" + `1 pixel [#0000ff in text "Pay"] [#00ff00 in text "Pay"]`, ""},
		{"shifted layout", func(r testRuns) {
			r.current.editFrom(2, func(checkpoint *Checkpoint) { shiftElements(checkpoint, 2, 8) })
		}, `2 element [text "Pay" at 10,150 60x20] [text "Pay" at 10,158 60x20, and 1 more element moved]`, ""},
		{"removed element", func(r testRuns) {
			r.current.editFrom(2, func(checkpoint *Checkpoint) {
				shiftElements(checkpoint, 3, -70)
				checkpoint.Screen.Elements = slices.Delete(checkpoint.Screen.Elements, 2, 3)
			})
		}, `2 element [text "Pay"] []`, ""},
		{"added element with a child", func(r testRuns) {
			r.current.editFrom(3, func(checkpoint *Checkpoint) {
				rect := devices.Rect{X: 10, Y: 270, Width: 60, Height: 20}
				checkpoint.Screen.Elements = append(checkpoint.Screen.Elements,
					Element{ID: "box", Role: "view", TestID: "offer", IsVisible: true, Rect: rect},
					Element{ID: "label", ParentID: "box", Role: "text", Text: "Sale", IsVisible: true, Rect: rect})
			})
		}, `3 element [] [view #offer]`, ""},
		{"covered element", func(r testRuns) {
			r.current.editFrom(3, func(checkpoint *Checkpoint) { checkpoint.Screen.Elements[2].IsVisible = false })
		}, `3 element [text "Pay"] [text "Pay" (not visible)]`, ""},
		{"redirect", func(r testRuns) {
			r.current.editFrom(2, func(checkpoint *Checkpoint) {
				checkpoint.Screen = Screen{Route: "/login/" + checkpoint.Key}
				checkpoint.Renders["Login"] = 50
			})
			r.current.addRequest(2, "GET /providers", "200", 0)
		}, "2 route [/cart] [/login/2]", ""},
		{"render storm", func(r testRuns) {
			r.current.editFrom(2, func(checkpoint *Checkpoint) { checkpoint.Renders = map[string]int{"Cart": 40, "Row": 80, "Badge": 4} })
		}, "2 render [Row: 0 renders, Cart: 1 render] [Row: 80 renders, Cart: 40 renders]", ""},
	})
}

func TestEventChangeIsReportedOnceWithoutItsConsequences(t *testing.T) {
	checkComparisons(t, []comparisonCase{
		{"extra request", func(r testRuns) {
			r.editBase(func(run *testRun) { run.addRequest(1, "GET /cart", "200", 0) })
			r.current.addRequest(1, "GET /cart", "200", 0)
			r.current.addRequest(2, "GET /cart", "200", 0)
		}, "2 request [GET /cart 200] [GET /cart 200 (2 times)]", ""},
		{"failing request", func(r testRuns) {
			r.editBase(func(run *testRun) { run.addRequest(2, "GET http://localhost:8082/cart", "200", 0) })
			r.current.addRequest(2, "GET http://localhost:8081/cart", "500", 0)
			r.current.addRequest(3, "GET http://localhost:8081/cart", "500", 0)
		}, "2 request [GET http://localhost:{metro}/cart 200] [GET http://localhost:{metro}/cart 500 (2 times)]", ""},
		{"failing retry", func(r testRuns) {
			r.editBase(func(run *testRun) {
				run.addRequest(1, "GET /me", "401", 0)
				run.addRequest(2, "GET /me", "200", 0)
			})
			r.current.addRequest(1, "GET /me", "401", 0)
			r.current.addRequest(2, "GET /me", "401", 0)
		}, "2 request [GET /me 200 (1 time), 401 (1 time)] [GET /me 401 (2 times)]", ""},
		{"new and fixed errors", func(r testRuns) {
			r.editBase(func(run *testRun) { run.Checkpoints[0].Errors = []string{"Old bug"} })
			r.current.editFrom(2, func(checkpoint *Checkpoint) { checkpoint.Errors = []string{"No item " + checkpoint.Key} })
		}, "1 error [Old bug] []\n2 error [] [No item 2]", ""},
		{"crash", func(r testRuns) {
			r.editBase(func(run *testRun) { run.addRequest(2, "GET /cart", "200", 0) })
			r.current.editFrom(2, func(checkpoint *Checkpoint) { checkpoint.Screen = Screen{Failure: "LogBox fills the screen"} })
			r.current.Checkpoints[1].Errors = []string{"TypeError", "The above error occurred"}
			r.current.failAt(3)
		}, "2 error [] [TypeError]\n3 step [passed] [failed: not found]", ""},
		{"text beside an error boundary's fallback on both sides", func(r testRuns) {
			for _, run := range []*testRun{r.first, r.second, r.current} {
				run.Checkpoints[2].Screen.Failure = "an error boundary caught TypeError"
			}
			r.current.setTotal(3, "Sum")
		}, `3 element [text "Total"] [text "Sum"]`, "the pixels of the error screen"},
		{"exit without an error", func(r testRuns) { r.current.Checkpoints[2].Screen = Screen{Failure: "the app is stopped"} }, "3 error [] [the app is stopped]", ""},
		{"step that fails on the base", func(r testRuns) {
			r.editBase(func(run *testRun) { run.failAt(2) })
			r.current.setTotal(2, "Paid")
			r.current.addRequest(3, "POST /pay", "200", 0)
		}, "2 step [failed: not found] [passed]", ""},
		{"step that fails earlier", func(r testRuns) {
			r.editBase(func(run *testRun) { run.failAt(3) })
			r.current.failAt(2)
		}, "2 step [passed] [failed: not found]", ""},
		{"optional step", func(r testRuns) {
			r.current.Checkpoints[1].OptionalFailures = []StepFailure{{Step: r.current.Checkpoints[1].Step, Message: "not found"}}
		}, "2 step [passed] [failed: not found]", ""},
		{"text after an optional step that fails on both sides", func(r testRuns) {
			for _, run := range []*testRun{r.first, r.second, r.current} {
				run.Checkpoints[2].IsIncomplete = true
			}
			r.current.setTotal(3, "Sum")
		}, `3 element [text "Total"] [text "Sum"]`, ""},
		{"skipped step", func(r testRuns) { r.current.Checkpoints = slices.Delete(r.current.Checkpoints, 1, 2) }, "2 step [ran] [did not run]", ""},
	})
}

func TestVariationIsListedAndNotReported(t *testing.T) {
	checkComparisons(t, []comparisonCase{
		{"random ID", func(r testRuns) { r.setTotals("Order a1x placed", "Order b2y placed", "Order czz placed") }, "", `text "Order a1x placed"`},
		{"change beside a random ID", func(r testRuns) {
			r.setTotals("Order a1x placed", "Order b2y placed", "Order c3z failed")
		}, `1 element [text "Order a1x placed"] [text "Order c3z failed"]`, ""},
		{"move of a random ID", func(r testRuns) {
			r.setTotals("a1", "b2", "c3")
			r.current.editFrom(3, func(checkpoint *Checkpoint) { checkpoint.Screen.Elements[1].Rect.Y += 8 })
		}, `3 element [text "a1" at 10,80 60x20] [text "c3" at 10,88 60x20]`, `text "a1"`},
		{"covered element beside a random ID", func(r testRuns) {
			r.setTotals("a1", "b2", "c3")
			r.current.Checkpoints[2].Screen.Elements[2].IsVisible = false
		}, `3 element [text "Pay"] [text "Pay" (not visible)]`, `text "a1"`},
		{"element under a variable one", func(r testRuns) {
			r.setTotals("a1", "b2", "c3")
			r.current.Checkpoints[2].Screen.Elements[1].Rect.Height = 90
			r.current.Checkpoints[2].Screen.Elements[2].IsVisible = false
		}, "", `text "a1"`},
		{"random words", func(r testRuns) { r.setTotals("Good day", "Hello", "Welcome back, friend") }, "", `text "Good day"`},
		{"clock without seconds", func(r testRuns) { r.setTotals("Now 10:04 AM", "Now 10:04 AM", "Now 10:37 AM") }, "", `text "Now 10:04 AM"`},
		{"time that is not the clock", func(r testRuns) { r.setTotals("Opens 09:00", "Opens 09:00", "Opens 09:30") }, `1 element [text "Opens 09:00"] [text "Opens 09:30"]`, ""},
		{"duration", func(r testRuns) { r.setTotals("Took 12 ms", "Took 12 ms", "Took 140 ms") }, "", `text "Took 12 ms"`},
		{"port", func(r testRuns) { r.setTotals("Port 8082", "Port 8082", "Port 8081") }, "", `text "Port {metro}"`},
		{"number that equals a port", func(r testRuns) { r.setTotals("8081 points", "8081 points", "8081 points") }, "", ""},
		{"pixels", func(r testRuns) {
			r.first.setPayButtonColor(1, blue)
			r.second.setPayButtonColor(1, green)
			r.second.setPayButtonColor(2, blue)
		}, "", `the pixels in text "Pay"`},
		{"route with an ID", func(r testRuns) {
			for index, run := range []*testRun{r.first, r.second, r.current} {
				run.Checkpoints[2].Screen.Route = fmt.Sprint("/order/", index)
			}
		}, "", "/order/0 or /order/1"},
		{"request in the next step", func(r testRuns) {
			r.editBase(func(run *testRun) { run.addRequest(1, "GET /cart", "200", 0) })
			r.current.addRequest(2, "GET /cart", "", 0)
		}, "", ""},
		{"polling", func(r testRuns) {
			r.editBase(func(run *testRun) {
				run.addRequest(1, "GET /news", "200", 0)
				run.addRequest(2, "GET /news", "200", 0)
			})
			for step := 1; step <= stepCount; step++ {
				r.current.addRequest(step, "GET /news", "200", time.Duration(step)*time.Millisecond)
			}
		}, "", "the number of requests to GET /news"},
		{"timer in a slower run", func(r testRuns) {
			r.editBase(func(run *testRun) { run.Checkpoints[2].Renders["Timer"] = 10 })
			r.current.Checkpoints[2].Renders["Timer"] = 50
			r.current.Checkpoints[2].EndTime = r.current.Checkpoints[2].StartTime.Add(5 * time.Second)
		}, "", ""},
		{"flaky step", func(r testRuns) { r.second.failAt(3) }, "", "tapOn failed: not found"},
	})
}

func TestMatchElementsPairsEachElementOnce(t *testing.T) {
	elementGenerator := rapid.Custom(func(t *rapid.T) Element {
		texts := rapid.SampledFrom([]string{"", "a", "b"})
		return Element{
			Role: texts.Draw(t, "role"), Text: texts.Draw(t, "text"), TestID: texts.Draw(t, "testID"),
			IsVisible: rapid.Bool().Draw(t, "isVisible"), Rect: devices.Rect{Y: float64(rapid.IntRange(0, 3).Draw(t, "y"))},
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.SliceOf(elementGenerator).Draw(t, "before"), rapid.SliceOf(elementGenerator).Draw(t, "after")
		for index, matchedIndex := range matchElements(before, before) {
			if matchedIndex != index {
				t.Fatalf("element %d of equal screens is matched with %d", index, matchedIndex)
			}
		}
		indexes := slices.DeleteFunc(matchElements(before, after), func(index int) bool { return index == noMatch })
		slices.Sort(indexes)
		if len(slices.Compact(slices.Clone(indexes))) != len(indexes) {
			t.Fatalf("an element is matched twice: %v", indexes)
		}
	})
}

func TestTruncatePairRetainsTheDifference(t *testing.T) {
	prefix := strings.Repeat("語", 500)
	before, after := truncatePair(prefix+"old"+prefix, prefix+"new"+prefix)
	if !strings.Contains(before, "語old語") || !strings.Contains(after, "語new語") || len([]rune(before)) > 241 {
		t.Errorf("expected at most 241 characters around the difference, got %q and %q", before, after)
	}
}
