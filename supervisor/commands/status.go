package commands

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/cache"
	"rnws/supervisor/project"
	"rnws/workspace"
	"rnws/workspace/prepare"
)

// Status is `rnws status`.
var Status = op.Define(op.Spec{
	Name:     "status",
	Summary:  "Show each project's Metro, verified devices, and apps",
	Examples: []string{"rnws status"},
	Help:     "Shows the projects that ls shows, or the named projects. A Metro that rnws did not start is shown as external.",
	Tool:     "workspace_status", Effect: op.Read, OmitsResultRecord: true, NeedsEnviron: true, Timeout: time.Minute,
}, runStatus)

type statusInput struct {
	Projects []string `json:"projects" help:"project names or paths (default: the projects that ls shows)" op:"positional,cli"`
	All      bool     `json:"all" help:"also show the running projects of other workspaces" hint:"other workspaces too"`
}

// StatusResult is the output of Status, Up and Restart.
type StatusResult struct {
	Supervisor struct {
		PID int `json:"pid"`
	} `json:"supervisor"`
	Dashboard string          `json:"dashboard" redact:"-"` // the URL; empty if the dashboard is not running
	Projects  []ProjectReport `json:"projects"`
}

// ProjectReport is one project in a StatusResult.
type ProjectReport struct {
	Name              string                    `json:"name"`
	Root              string                    `json:"root" redact:"-"`
	Worktree          string                    `json:"worktree" redact:"-"`
	Branch            string                    `json:"branch" redact:"-"`
	State             lifecycle.State           `json:"state"`
	Port              int                       `json:"port"`
	PID               int                       `json:"pid"`
	Owner             lifecycle.Owner           `json:"owner"`
	LAN               bool                      `json:"lan"`
	URL               string                    `json:"url,omitempty"` // the URL at which a device connects to Metro
	Reason            string                    `json:"reason,omitempty"`
	RestartCount      int                       `json:"restarts,omitempty"`
	WasAlreadyRunning bool                      `json:"alreadyRunning,omitempty"`
	Cache             *cache.Result             `json:"cache,omitempty"`   // set only by Up and Restart
	Prepared          prepare.Result            `json:"prepared,omitzero"` // set only by Up and Restart
	Stages            []op.Stage                `json:"stages,omitempty"`  // set only by Up and Restart
	Memory            *project.MemoryUsage      `json:"memory,omitempty"`  // set only by Status, for a project that has a process
	Services          []lifecycle.ServiceStatus `json:"services"`
	Runtimes          []RuntimeReport           `json:"runtimes"`
	Bindings          []BindingReport           `json:"bindings"`

	displayName string
	showsQRCode bool
}

func newStatusResult(ctx context.Context, env env, projectCount int) StatusResult {
	report := StatusResult{Projects: make([]ProjectReport, projectCount)}
	report.Supervisor.PID = os.Getpid()
	var err error
	if report.Dashboard, err = env.Dashboard().URL(); err != nil {
		op.Warn(ctx, "the dashboard is not running: %v", err)
	}
	return report
}

func runStatus(ctx context.Context, env env, input statusInput) (StatusResult, error) {
	ctx = lifecycle.WithSharedProcessScan(ctx)
	targets, err := input.listTargets(ctx, env)
	if err != nil {
		return StatusResult{}, err
	}
	report := newStatusResult(ctx, env, len(targets))
	var tasks panics.FanOut
	for i, target := range targets {
		if target.project == nil {
			report.Projects[i] = NewStoppedReport(target.info)
		} else {
			tasks.Go(func() { report.Projects[i] = refreshAndDescribe(ctx, env, target.project) })
		}
	}
	tasks.Wait()
	sizeWarning := env.Registry().SizeLimiter.GetWarning()
	if sizeWarning != "" {
		op.Warn(ctx, "%s", sizeWarning)
	}
	memoryByRoot := env.Registry().MeasureMemory(ctx)
	for i := range report.Projects {
		report.Projects[i].Memory = memoryByRoot[report.Projects[i].Root]
	}
	return report, nil
}

func refreshAndDescribe(ctx context.Context, env env, p *project.Project) ProjectReport {
	p.DiscoverMetro(ctx)
	manager := p.RuntimeManager()
	if manager != nil {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = manager.RefreshTargets(ctx) // if Metro is too busy to respond, the previous target list remains
	}
	report := DescribeProject(ctx, env.Registry(), p)
	for _, binding := range p.Bindings() {
		if i := slices.IndexFunc(report.Bindings, func(b BindingReport) bool { return b.Device == binding.Device.ID }); i >= 0 {
			report.Bindings[i].Native = p.NewInstaller(binding, env.Caller().Environ).CheckNativeCode(ctx)
		}
	}
	return report
}

// statusTarget is a project that status reports on. A stopped project in another worktree is not opened, because
// opening would create its store.
type statusTarget struct {
	info    workspace.Project
	project *project.Project
}

func (input statusInput) listTargets(ctx context.Context, env env) (targets []statusTarget, err error) {
	selection := ProjectSelection{Projects: input.Projects}
	if selection.isExplicit(env.Caller()) {
		projects, err := selection.openProjects(env)
		if err != nil {
			return nil, err
		}
		for _, p := range projects {
			targets = append(targets, statusTarget{p.Info(), p})
		}
		return targets, nil
	}
	currentWorkspace, err := env.Registry().GetHome().Discover(env.Caller().Dir)
	if err != nil {
		return nil, err
	}
	nearbyProjects := currentWorkspace.ListNearbyProjects()
	isStopped := env.Registry().NewStoppedCheck(ctx)
	for _, info := range nearbyProjects {
		if info.IsLinked && info.Worktree != currentWorkspace.CurrentWorktree && isStopped(info) {
			targets = append(targets, statusTarget{info: info})
		} else if p, err := env.Registry().Open(info); err == nil {
			targets = append(targets, statusTarget{info, p})
		} else if len(nearbyProjects) == 1 {
			return nil, err
		} else {
			op.Warn(ctx, "%s: %s", getDisplayName(info), apierror.From(err).Text())
		}
	}
	for _, p := range env.Registry().ListProjects() {
		if (input.All || len(nearbyProjects) == 0) && p.HasProcesses() && !slices.ContainsFunc(targets, func(target statusTarget) bool { return target.project == p }) {
			targets = append(targets, statusTarget{p.Info(), p})
		}
	}
	return targets, nil
}

// getDisplayName returns the shortest name that identifies the project from anywhere in the main checkout.
func getDisplayName(info workspace.Project) string {
	if info.IsLinked {
		return info.FullName()
	}
	return info.Name
}

// NewStoppedReport returns the report of a project that is not open.
func NewStoppedReport(info workspace.Project) ProjectReport {
	return ProjectReport{
		Name: info.Name, Root: info.Root, Worktree: info.Worktree, Branch: info.Branch, displayName: getDisplayName(info),
		State: lifecycle.StateStopped, Runtimes: []RuntimeReport{}, Bindings: []BindingReport{}, Services: lifecycle.ListStoppedServices(info),
	}
}

// DescribeProject returns the current report of an open project.
func DescribeProject(ctx context.Context, registry *project.Registry, p *project.Project) ProjectReport {
	report := NewStoppedReport(p.Info())
	metroStatus := p.Status()
	report.State = metroStatus.State
	report.Port = metroStatus.Port
	report.PID = metroStatus.PID
	report.Owner = metroStatus.Owner
	report.LAN = metroStatus.LAN
	report.Reason = metroStatus.Reason
	report.RestartCount = metroStatus.Restarts
	report.Services = p.Services.ListStatuses(p.Info())
	report.Bindings = VerifyBindings(ctx, registry, p)
	manager := p.RuntimeManager()
	if manager != nil {
		report.Runtimes = checkRuntimes(ctx, p, manager)
		report.URL = "http://" + metroStatus.Addr
		if metroStatus.LANURL != "" {
			report.URL = metroStatus.LANURL
		}
	}
	return report
}

// Text returns a few lines per project.
func (r StatusResult) Text() string {
	if len(r.Projects) == 0 {
		return "no project is here, and none is up"
	}
	var lines []string
	for _, p := range r.Projects {
		lines = append(lines, strings.Join(p.formatLines(), "\n  "))
	}
	if r.Dashboard != "" {
		lines = append(lines, "dashboard: "+r.Dashboard)
	}
	return strings.Join(lines, "\n")
}

func (p ProjectReport) formatLines() []string {
	headline := p.displayName + ": " + string(p.State)
	if p.WasAlreadyRunning {
		headline = p.displayName + ": already " + string(p.State)
	}
	if p.URL != "" {
		headline += " at " + p.URL
	} else if (p.State == lifecycle.StateStarting || p.State == lifecycle.StateSuspended) && p.Port != 0 {
		headline += fmt.Sprintf(" on port %d", p.Port)
	}
	if p.PID != 0 {
		headline += fmt.Sprintf(", pid %d", p.PID)
	}
	if p.Owner == lifecycle.OwnerExternal {
		headline += ", external"
	}
	lines := []string{headline + " (" + p.Root + ")"}
	if p.Reason != "" {
		lines = append(lines, strings.Split(p.Reason, "\n")...)
	}
	lines = append(lines, p.Prepared.FormatLines()...)
	if p.Memory != nil {
		lines = append(lines, "memory: "+p.Memory.String())
	}
	if p.Cache != nil {
		lines = append(lines, p.Cache.String())
	}
	if len(p.Stages) > 0 {
		lines = append(lines, formatStageTimes(p.Stages))
	}
	for _, service := range p.Services {
		lines = append(lines, strings.ReplaceAll(service.String(), "\n", "\n    "))
	}
	for _, binding := range p.Bindings {
		lines = append(lines, binding.formatLines(p.State)...)
		lines = append(lines, p.formatFreshnessLines(binding.Device)...)
	}
	for _, app := range p.Runtimes {
		if slices.ContainsFunc(p.Bindings, func(b BindingReport) bool { return b.Device == app.Device.ID }) {
			continue
		}
		line := strings.TrimSuffix(app.AppID+" on "+app.DeviceLabel+": "+app.State+", "+app.Reason, ", ")
		if app.Device.Platform != devices.Remote {
			line += "; not bound for this project"
		}
		lines = append(append(lines, line), p.formatFreshnessLines(app.Device.ID)...)
	}
	if p.State == lifecycle.StateReady {
		lines = append(lines, p.formatConnectionHints()...)
	}
	return lines
}

// formatConnectionHints explains how to connect an app to a ready Metro.
func (p ProjectReport) formatConnectionHints() []string {
	switch {
	case p.LAN && strings.HasPrefix(p.URL, "http://127."):
		return []string{"open to the network, but this machine has no address on one"}
	case p.LAN && p.showsQRCode:
		lines := []string{"open to everyone on this network; close it with rnws restart --lan=false"}
		if qrCode, err := qrcode.New(p.URL, qrcode.Low); err == nil {
			lines = append(lines, strings.Split(strings.TrimRight(qrCode.ToSmallString(false), "\n"), "\n")...)
		}
		return lines
	case len(p.Runtimes) > 0 || len(p.Bindings) > 0:
		return nil
	case p.LAN || p.Owner == lifecycle.OwnerExternal:
		return []string{"no app is connected"}
	default:
		return []string{"no app is connected: rnws bind, or rnws up --web; a phone on Wi-Fi needs rnws restart --lan"}
	}
}
