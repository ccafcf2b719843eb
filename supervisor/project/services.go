package project

import (
	"context"
	"maps"
	"slices"

	"rnws/devices"
	"rnws/lifecycle"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/tail"
	"rnws/observe/backend"
	"rnws/observe/metrolog"
	"rnws/observe/timeline"
)

// serviceListener records the output of one service in the project's timeline.
type serviceListener struct {
	metroListener
	name string
}

func (l serviceListener) StoreLines(origin string, endOffset int64, stream string, lines []tail.Line) error {
	events := metrolog.ParseServiceOutput(l.name, stream, lines)
	return l.Timeline.AppendWithCursor(timeline.Cursor{Origin: origin, Position: endOffset}, events...)()
}

func (l serviceListener) OnStatusChange() { l.reverser.Refresh() }

func (p *Project) openServices() {
	p.reverser = backend.NewReverser(projectBackends{p}, p.Timeline)
	p.Network.SetBackends(projectBackends{p})
	p.Services = lifecycle.OpenServices(p.info.Root, p.stateDir, p.registry.ports, func(name string) lifecycle.Recorder {
		return serviceListener{metroListener{p}, name}
	})
}

// HasProcesses reports whether the project is up, or has a service that runs without its Metro.
func (p *Project) HasProcesses() bool { return p.IsUp() || p.Services.IsActive() }

// projectBackends provides a project's backends to its reverser and its network monitor.
type projectBackends struct{ *Project }

func (b projectBackends) ListConfiguredPorts() []int {
	return slices.AppendSeq(slices.Clone(b.Info().Config.ReversePorts), maps.Keys(b.Services.MapPorts()))
}

func (b projectBackends) ListWorktreePorts(ctx context.Context) []int {
	return lifecycle.ListWorktreeBackendPorts(ctx, b.registry.ports, b.Info())
}

func (b projectBackends) GetExposure(ctx context.Context, port int) ports.Exposure {
	return b.registry.ports.GetExposure(ctx, port)
}

func (b projectBackends) HandleFailedRequest(device devices.DeviceKey, port int) {
	b.reverser.HandleFailedRequest(device, port)
}

func (b projectBackends) FindForeignService(port int) string {
	for _, otherProject := range b.registry.ListProjects() {
		name := otherProject.Services.MapPorts()[port]
		if name != "" && otherProject.Info().Worktree != b.Info().Worktree {
			return "service " + name + " of " + otherProject.Info().FullName()
		}
	}
	return ""
}
