package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/workspace"
)

// startMetroFunc is Metro.Up or Metro.Restart.
type startMetroFunc func(context.Context, workspace.Project, launch.Options) (StartResult, error)

// UpWithMetro calls metro.Up, and concurrently starts each service of project that is not running. If only a service
// fails, Metro and the other services continue to run.
func (s *Services) UpWithMetro(ctx context.Context, metro *Metro, project workspace.Project, options launch.Options) (StartResult, error) {
	return s.startWithMetro(ctx, metro, metro.Up, project, options)
}

// RestartWithMetro stops the services, then calls metro.Restart and concurrently starts them again.
func (s *Services) RestartWithMetro(ctx context.Context, metro *Metro, project workspace.Project, options launch.Options) (StartResult, error) {
	if !s.IsActive() {
		return s.startWithMetro(ctx, metro, metro.Restart, project, options)
	}
	// A restart that Metro will reject must not stop the services.
	if _, err := metro.planRestart(ctx, project, options); err != nil {
		return StartResult{}, err
	}
	if _, err := s.Stop(ctx, StopOptions{}); err != nil {
		return StartResult{}, err
	}
	return s.startWithMetro(ctx, metro, metro.Restart, project, options)
}

func (s *Services) startWithMetro(ctx context.Context, metro *Metro, startMetro startMetroFunc, project workspace.Project, options launch.Options) (StartResult, error) {
	if len(project.Config.Services) == 0 {
		return startMetro(ctx, project, options)
	}
	wasActive := s.IsActive()
	var err error
	if options.ServicePorts, err = s.assignPorts(context.WithoutCancel(ctx), project, options); err != nil {
		return StartResult{}, err
	}
	if options.Install { // the services may need the packages too
		result, err := startMetro(ctx, project, options)
		if err != nil {
			return result, err
		}
		return result, s.startServices(ctx, project, options)
	}

	servicesCtx, cancelWait := context.WithCancel(ctx)
	defer cancelWait()
	var servicesErr error
	var servicesStart panics.FanOut
	servicesStart.Go(func() { servicesErr = s.startServices(servicesCtx, project, options) })
	result, metroErr := startMetro(ctx, project, options)
	if metroErr != nil {
		cancelWait()
	}
	servicesStart.Wait()
	// If Metro has failed, the project stays as it was. If another command canceled the start, that
	// command decides what runs.
	if metroErr != nil && !wasActive && metro.Status().State.isInactive() && !errors.Is(metroErr, apierror.Canceled) {
		if _, err := s.Stop(context.WithoutCancel(ctx), StopOptions{}); err != nil {
			op.Warn(ctx, "%v", err)
		}
	}
	return result, cmp.Or(metroErr, servicesErr)
}

// assignPorts returns the ports of each service. A port changes only if another process holds it.
func (s *Services) assignPorts(ctx context.Context, project workspace.Project, options launch.Options) (workspace.ServicePorts, error) {
	if err := s.beginOperation(ctx); err != nil {
		return nil, err
	}
	defer s.operationMu.Unlock()
	excludedPorts := append([]int{options.Port, project.Config.Port}, project.Config.ReversePorts...)
	servicePorts := workspace.ServicePorts{}
	for _, name := range slices.Sorted(maps.Keys(project.Config.Services)) {
		backend := s.getOrOpenService(name)
		servicePorts[name] = map[string]int{}
		for _, portName := range project.Config.Services[name].ListPortNames() {
			port, err := backend.assignPort(ctx, portName, excludedPorts)
			if err != nil {
				return nil, err
			}
			servicePorts[name][portName] = port
		}
	}
	return servicePorts, nil
}

func (s *service) assignPort(ctx context.Context, portName string, excludedPorts []int) (int, error) {
	currentPort := s.getRecord().Service.Ports[portName]
	if currentPort != 0 && s.ownsPorts() {
		return currentPort, nil
	}
	key := ports.GetServiceKey(s.root, s.name, portName)
	previousPort := s.allocator.GetAssignedPort(key)
	port, err := s.allocator.AssignServicePort(key, excludedPorts)
	if err == nil && previousPort != 0 && port != previousPort {
		message := fmt.Sprintf("port %d is not available, so %s moves to port %d", previousPort, s.label, port)
		s.logEvent("warn", "%s", message)
		op.Warn(ctx, "%s", message)
	}
	return port, err
}

// startServices begins the start of each service that is not running, and waits for them unless options.NoWait is set.
// The starts continue if ctx is canceled.
func (s *Services) startServices(ctx context.Context, project workspace.Project, options launch.Options) error {
	return op.RunStage(ctx, "services", func(ctx context.Context) (string, error) {
		names, err := project.Config.ListServicesInStartOrder()
		if err != nil {
			return "", err
		}
		attempts, err := s.beginStarts(context.WithoutCancel(ctx), project, names, options)
		if err != nil || options.NoWait {
			return "", err
		}
		var details []string
		for _, name := range names { // in this order, the first error is the cause of any later one
			if attempts[name] == nil {
				continue
			}
			if _, err := attempts[name].waitForResult(ctx, StartResult{}, false); err != nil {
				return "", err
			}
			details = append(details, fmt.Sprintf("%s on port %d", name, options.ServicePorts[name][workspace.MainPort]))
		}
		return strings.Join(details, ", "), nil
	})
}

// beginStarts returns the start attempt of each service that is not ready. names is in start order.
func (s *Services) beginStarts(ctx context.Context, project workspace.Project, names []string, options launch.Options) (map[string]*startAttempt, error) {
	if err := s.beginOperation(ctx); err != nil {
		return nil, err
	}
	defer s.operationMu.Unlock()
	attempts := map[string]*startAttempt{}
	for _, name := range names {
		config := project.ExpandService(name, options.ServicePorts)
		plan := servicePlan{
			config: config, ports: options.ServicePorts[name], environ: options.Environ, dependencies: map[string]*startAttempt{},
			timeout: cmp.Or(options.Timeout, time.Duration(config.Ready.Timeout), defaultServiceTimeout),
		}
		for _, dependency := range config.DependsOn {
			if attempts[dependency] != nil {
				plan.dependencies[dependency] = attempts[dependency]
			}
		}
		attempt, err := s.getOrOpenService(name).joinOrBeginStart(ctx, plan)
		if err != nil {
			return nil, err
		}
		attempts[name] = attempt
	}
	return attempts, nil
}
