package network

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/inject"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
	"rnws/workspace/store"
)

type fakePrelude struct{ startup inject.StartupSettings }

func (p *fakePrelude) SetStartupSettings(settings inject.StartupSettings) error {
	p.startup = settings
	return nil
}

type warningRecorder struct {
	op.Reporter
	warnings []string
}

func (r *warningRecorder) Warn(message string) { r.warnings = append(r.warnings, message) }

var testPhone = devices.Device{ID: "emulator-5554", Name: "Pixel", Platform: devices.Android}

// ruleFixture is one project's store, with the monitor of its current supervisor.
type ruleFixture struct {
	*Monitor
	t       *testing.T
	db      *store.DB
	prelude *fakePrelude
	binding context.Context
	cancel  context.CancelCauseFunc
}

func newRuleFixture(t *testing.T) *ruleFixture {
	log, db := timelinetest.OpenInDirectory(t, t.TempDir())
	f := &ruleFixture{t: t, db: db, prelude: &fakePrelude{}}
	f.startSupervisor(log, true)
	return f
}

func (f *ruleFixture) startSupervisor(log *timeline.Log, isBound bool) {
	f.binding, f.cancel = context.WithCancelCause(context.Background())
	f.Monitor = NewMonitor(log, f.db, f.prelude, func() []string { return nil })
	f.RestoreRules(func(ownerID string) context.Context {
		if isBound && ownerID == "binding" {
			return f.binding
		}
		return nil
	})
}

func (f *ruleFixture) restartSupervisor(isBound bool) {
	f.cancel(devices.ErrShuttingDown)
	f.Close()
	f.startSupervisor(f.log, isBound)
}

func (f *ruleFixture) addRule(rule Rule) {
	rule.DeviceRef = timeline.NewDeviceRef(testPhone)
	rule.session = "alice"
	rule.runID = "run"
	if err := f.rules.addRule(Owner{ID: "binding", Lifetime: f.binding}, &rule); err != nil {
		f.t.Fatal(err)
	}
}

func (f *ruleFixture) getMocks() []sentMock {
	runSettings, _ := f.rules.buildSettings(testPhone.Key(), "run", 0)
	return runSettings.Mocks
}

func (f *ruleFixture) drainWarnings(session string) string {
	recorder := &warningRecorder{}
	f.WarnOfEndedRules(op.WithReporter(f.t.Context(), recorder), func() string { return session })
	return strings.Join(recorder.warnings, "\n")
}

func (f *ruleFixture) assertRuleIDs(expected ...string) {
	f.t.Helper()
	var ids []string
	for _, rule := range f.ListRules() {
		ids = append(ids, rule.ID)
	}
	if !slices.Equal(ids, expected) {
		f.t.Errorf("rules: got %v, expected %v", ids, expected)
	}
}

// assertEndReported checks that the timeline and one reply to the rule's session contain text.
func (f *ruleFixture) assertEndReported(text string) {
	f.t.Helper()
	if warnings := f.drainWarnings("alice"); !strings.Contains(warnings, text) {
		f.t.Errorf("warnings: got %q, expected %q", warnings, text)
	}
	if warnings := f.drainWarnings("alice"); warnings != "" {
		f.t.Errorf("warnings of the second reply = %q, expected none", warnings)
	}
	if page, err := f.log.Read(f.t.Context(), timeline.Query{Grep: text, Limit: 10}); err != nil || len(page.Events) != 1 {
		f.t.Errorf("timeline: got %+v, %v, expected one event with %q", page.Events, err, text)
	}
}

func TestRulesSurviveARestartWithoutStoringSecrets(t *testing.T) {
	const body = "any body"
	const password = "hunter" + "22xyz"
	f := newRuleFixture(t)
	f.addRule(Rule{URL: "/charge", Status: 200, Body: body, MaxHits: 3})
	f.addRule(Rule{URL: "/login?password=" + password, Fail: "error"})
	f.addRule(Rule{URL: "/slow", DelayMs: 5})
	f.rules.countHit("m1")
	expected := f.getMocks()

	var records []string
	err := f.db.WithWriter(func(db *gorm.DB) error { return db.Model(&ruleRow{}).Pluck("record", &records).Error })
	storedText := fmt.Sprint(records, f.prelude.startup)
	if err != nil || len(records) != 3 || strings.Contains(storedText, body) || strings.Contains(storedText, password) {
		t.Errorf("stored rules and prelude = %s, %v, expected 3 records without the body or the password", storedText, err)
	}

	f.restartSupervisor(true)
	f.restartSupervisor(true)
	f.assertRuleIDs("m1", "m2", "m3")
	if got := fmt.Sprint(f.prelude.startup.Patterns); got != "[* /charge /slow]" {
		t.Errorf("prelude patterns = %s, expected [* /charge /slow]", got)
	}
	f.rules.recoverRules(testPhone, runState{ID: "run", Mocks: expected})
	for index, mock := range f.getMocks() {
		if original := expected[index]; mock.URL != original.URL || mock.Body != original.Body || mock.HitCount != original.HitCount || mock.AddedVersion != original.AddedVersion {
			t.Errorf("recovered mock = %+v, expected %+v", mock, original)
		}
	}
	f.addRule(Rule{URL: "/new", DelayMs: 5})
	f.assertRuleIDs("m1", "m2", "m3", "m4")
	if warnings := f.drainWarnings("alice"); warnings != "" {
		t.Errorf("warnings = %q, expected none", warnings)
	}
}

func TestRuleEndIsReported(t *testing.T) {
	for reason, endRule := range map[string]func(*ruleFixture){
		"the device has rebooted": func(f *ruleFixture) {
			f.cancel(devices.ErrEnded.New("the device has rebooted"))
			f.restartSupervisor(false) // the warning must survive a supervisor restart
		},
		"its Metro stopped":         func(f *ruleFixture) { f.cancel(nil) },
		"ended while no supervisor": func(f *ruleFixture) { f.restartSupervisor(false) },
		"the running app has no copy of the": func(f *ruleFixture) {
			f.restartSupervisor(true)
			f.rules.recoverRules(devices.Device{ID: "other", Platform: devices.Android}, runState{ID: "other run"})
			f.assertRuleIDs("m1")
			f.rules.recoverRules(testPhone, runState{ID: "new run"})
		},
	} {
		t.Run(reason, func(t *testing.T) {
			f := newRuleFixture(t)
			f.addRule(Rule{URL: "/charge", Status: 200, Body: "text"})
			endRule(f)
			if warnings := f.drainWarnings("bob"); warnings != "" {
				t.Errorf("warnings of another session = %q, expected none", warnings)
			}
			f.assertEndReported(reason)
			f.assertRuleIDs()
			if patterns := f.prelude.startup.Patterns; len(patterns) > 0 {
				t.Errorf("prelude patterns = %v, expected none", patterns)
			}
		})
	}
}

func TestAllowlistEditIsAppliedByACommandAndNotByListRules(t *testing.T) {
	log, db := timelinetest.OpenInDirectory(t, t.TempDir())
	prelude := &fakePrelude{}
	allowlist := []string{"/api/"}
	env := fakeEnv{monitor: NewMonitor(log, db, prelude, func() []string { return allowlist })}
	env.monitor.ListRules()
	if len(prelude.startup.Bodies) > 0 {
		t.Errorf("prelude allowlist after ListRules = %q, expected it empty", prelude.startup.Bodies)
	}
	if _, err := withRules(runList)(t.Context(), env, listInput{Limit: 1}); err != nil || !slices.Equal(prelude.startup.Bodies, allowlist) {
		t.Errorf("prelude allowlist after net = %q, error = %v, expected %q", prelude.startup.Bodies, err, allowlist)
	}
}

func TestUnstoredMockInTheAppIsReportedOnce(t *testing.T) {
	f := newRuleFixture(t)
	run := runState{ID: "run", Mocks: []sentMock{{Rule: Rule{ID: "m7", URL: "/charge", Status: 200}, AddedVersion: 1}}}
	f.rules.recoverRules(testPhone, run)
	f.rules.recoverRules(testPhone, run)
	f.assertEndReported("rule m7 for /charge")
}

func TestRemovedRulesAreNeitherRestoredNorReported(t *testing.T) {
	f := newRuleFixture(t)
	f.addRule(Rule{URL: "/once", Status: 200, MaxHits: 1})
	f.addRule(Rule{URL: "/unmocked", Status: 200})
	f.rules.countHit("m1")
	f.rules.removeRules(func(rule *Rule) bool { return rule.ID == "m2" })
	f.restartSupervisor(true)
	f.assertRuleIDs()
	if warnings := f.drainWarnings("alice"); warnings != "" {
		t.Errorf("warnings = %q, expected none", warnings)
	}
}
