package project

import (
	"path/filepath"

	"rnws/devices/build"
	"rnws/lifecycle/metro"
	"rnws/lifecycle/preload"
	"rnws/observe/coverage"
	"rnws/observe/debugger"
	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/freshness"
	"rnws/observe/inject"
	"rnws/observe/media"
	"rnws/observe/metrolog"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/observe/perf/profile"
	"rnws/observe/screen"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// Features contains the per-project state of each feature, for as long as the project is open.
type Features struct {
	Builds    *metrolog.Builds
	Native    *build.Manager
	Freshness *freshness.Tracker
	Coverage  *coverage.Tracker
	Recorder  media.Recorder
	Sources   *sourcemap.Maps
	Network   *network.Monitor
	Errors    *errorlog.Mapper
	Debugger  *debugger.Debugger
	Perf      perf.Monitor
	Tasks     *perf.TaskLocator
	Profiles  profile.Registry
	Screens   *screen.Tracker
	Flows     *flow.Store
	Prelude   *inject.Prelude
}

func (p *Project) openFeatures() {
	p.openNativeBuilds()
	p.cleanUpAbandonedPreparation()
	p.Prelude = inject.NewPrelude(preload.GetPreludePath(p.stateDir))
	if err := p.Prelude.Write(); err != nil {
		p.Timeline.Append(timeline.NewGap("requests that an app makes as it starts are not recorded: %v", err))
	}
	p.Sources = sourcemap.Open(p.info.Root, filepath.Join(p.stateDir, "maps"), func() metro.Client { return metro.Client{Addr: p.Metro.Status().Addr} })
	p.Builds = metrolog.NewBuilds(p.Timeline, p.info)
	p.Freshness = freshness.NewTracker(p.info.Root, p.Timeline, p.Builds, p.markDeviceActive, p.Sources.PrefetchBundleMap)
	p.Coverage = coverage.NewTracker(p.info, p.stateDir, p.Timeline)
	p.Network = network.NewMonitor(p.Timeline, p.db, p.Prelude, func() []string { return p.Info().Config.NetworkBodies })
	p.Errors = errorlog.NewMapper(p.Timeline, p.Sources)
	p.Tasks = perf.NewTaskLocator(p.Timeline, p.Sources, p.info.Root)
	p.Debugger = debugger.New(p.Timeline, p.Sources)
	p.Flows = flow.NewStore(p.db)
	p.Screens = screen.NewTracker(p.Timeline)
}

func (p *Project) closeFeatures() {
	p.Recorder.Close()
	p.Profiles.Close()
	p.Debugger.Close()
	p.Sources.Close()
	p.Coverage.Close()
}
