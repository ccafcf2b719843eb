package project

import (
	"os"
	"testing"
	"time"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/observe/timeline"
	"rnws/test/fakemetro"
)

func TestSweepStopsOnlyIdleMetroWithStopWhenIdleIfSuspensionIsDisabled(t *testing.T) {
	home := newTestHome(t)
	writeFile(t, home.Path("config.json"), `{"suspend": {"enabled": false}}`)
	registry := openTestRegistry(t, home)
	startProject := func(stopWhenIdle bool) *Project {
		p, err := registry.Open(fakemetro.New(t, fakemetro.Options{}).Project)
		if err == nil {
			_, err = p.Metro.Up(t.Context(), p.Info(), launch.Options{StopWhenIdle: stopWhenIdle, Environ: os.Environ()})
		}
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	stopProject := func(p *Project) {
		if _, err := p.Metro.Down(t.Context(), lifecycle.StopOptions{Kill: true}); err != nil {
			t.Error(err)
		}
	}
	agentProject := startProject(true)
	defer stopProject(agentProject)
	userProject := startProject(false)
	defer stopProject(userProject)

	advanceAndSweep := func(idleDuration time.Duration) {
		for _, p := range registry.ListProjects() {
			addIdleTime(p, idleDuration)
		}
		registry.StopUnusedProjects(t.Context())
	}
	advanceAndSweep(110 * time.Minute)
	agentProject.MarkUsed()
	advanceAndSweep(110 * time.Minute)
	if !agentProject.IsUp() {
		t.Fatal("Metro was stopped less than two hours after a call, expected it running")
	}
	port := agentProject.Metro.Status().Port
	advanceAndSweep(10 * time.Minute)
	if agentProject.IsUp() || fakemetro.IsListening(port) {
		t.Error("the Metro with StopWhenIdle is running after two idle hours, expected it stopped")
	}
	if userProject.Status().State != lifecycle.StateReady {
		t.Error("the Metro without StopWhenIdle was stopped, expected it running")
	}
	if page, err := agentProject.Timeline.Read(t.Context(), timeline.Query{Grep: "two hours", Limit: 2}); len(page.Events) != 1 {
		t.Errorf("expected 1 event with the stop reason, got events %v, error %v", page.Events, err)
	}
}
