package call

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/devices/inventory"
	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/test/fakemetro"
	"rnws/workspace"
	"rnws/workspace/store"
)

var (
	shopProject  = workspace.Project{Name: "shop", Root: "/repo/shop", Worktree: "/repo"}
	adminProject = workspace.Project{Name: "admin", Root: "/repo/admin", Worktree: "/repo"}

	callerSession = binding.NewNamedSession("caller")
	otherSession  = binding.NewNamedSession("other")

	firstPhone  = devices.Device{ID: "phone-1", Name: "Phone 1", Platform: devices.Remote, State: devices.Ready}
	secondPhone = devices.Device{ID: "phone-2", Name: "Phone 2", Platform: devices.Remote, State: devices.Ready}
	emulator    = devices.Device{ID: "emulator-5554", Name: "Pixel", Platform: devices.Android, State: devices.Ready}
)

type noopListener struct{}

func (noopListener) OnBound(*binding.Binding)           {}
func (noopListener) OnUndoFailed(string, string, error) {}

// newBindingManager returns a manager in which each of requests has been bound.
func newBindingManager(t *testing.T, requests []binding.Request) *binding.Manager {
	t.Helper()
	db, err := store.Open(filepath.Join(t.TempDir(), "machine.db"), store.Machine)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	deviceInventory := inventory.New(func(string) []devices.Device { return []devices.Device{firstPhone, secondPhone} })
	manager, err := binding.OpenManager(workspace.Home(t.TempDir()), db, deviceInventory, noopListener{}, binding.DefaultIdleTimeout)
	if err != nil {
		t.Fatal(err)
	}
	for _, request := range requests {
		if _, err := manager.Bind(t.Context(), request); err != nil {
			t.Fatalf("Bind(%s): %v", request.Device.ID, err)
		}
	}
	return manager
}

func newBindRequest(device devices.Device, session binding.Session, project workspace.Project) binding.Request {
	return binding.Request{Device: device, Session: session, Project: project}
}

func TestSelectBinding(t *testing.T) {
	ownFirst := newBindRequest(firstPhone, callerSession, shopProject)
	ownSecond := newBindRequest(secondPhone, callerSession, shopProject)
	foreignFirst := newBindRequest(firstPhone, otherSession, shopProject)
	otherProjectFirst := newBindRequest(firstPhone, callerSession, adminProject)
	selectFirst := devices.Selection{Name: firstPhone.ID, Devices: []devices.Device{firstPhone}}

	for _, testCase := range []struct {
		name             string
		requests         []binding.Request
		effect           op.Effect
		selection        devices.Selection
		expectedDeviceID string
		expectedErr      error
	}{
		{name: "no binding", effect: op.Act},
		{name: "action on the session's device", requests: []binding.Request{ownFirst}, effect: op.Act, expectedDeviceID: firstPhone.ID},
		{name: "read on another session's device", requests: []binding.Request{foreignFirst}, effect: op.Read, expectedDeviceID: firstPhone.ID},
		{name: "action on another session's device", requests: []binding.Request{foreignFirst}, effect: op.Act, expectedErr: devices.ErrHeld},
		{name: "destructive action on another session's device", requests: []binding.Request{foreignFirst}, effect: op.Destroy, expectedErr: devices.ErrHeld},
		{name: "session's device takes precedence", requests: []binding.Request{foreignFirst, ownSecond}, effect: op.Act, expectedDeviceID: secondPhone.ID},
		{name: "named device of another session", requests: []binding.Request{foreignFirst, ownSecond}, effect: op.Act, selection: selectFirst, expectedErr: devices.ErrHeld},
		{name: "several devices without a name", requests: []binding.Request{ownFirst, ownSecond}, effect: op.Read, expectedErr: devices.ErrAmbiguous},
		{name: "several devices with a name", requests: []binding.Request{ownFirst, ownSecond}, effect: op.Act, selection: selectFirst, expectedDeviceID: firstPhone.ID},
		{name: "named device is not bound", requests: []binding.Request{ownSecond}, effect: op.Read, selection: selectFirst, expectedErr: devices.ErrNotBound},
		{name: "binding of another project is ignored", requests: []binding.Request{otherProjectFirst}, effect: op.Act},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			a := authorizer{spec: op.Spec{Effect: testCase.effect}, session: callerSession, bindings: newBindingManager(t, testCase.requests)}
			selectedBinding, err := a.selectBinding(shopProject, testCase.selection)
			var deviceID string
			if selectedBinding != nil {
				deviceID = selectedBinding.Device.ID
			}
			if deviceID != testCase.expectedDeviceID || !errors.Is(err, testCase.expectedErr) {
				t.Errorf("selectBinding() = %q, %v, expected %q, %v", deviceID, err, testCase.expectedDeviceID, testCase.expectedErr)
			}
		})
	}
}

func TestAuthorizeUnboundRuntime(t *testing.T) {
	for _, testCase := range []struct {
		name        string
		requests    []binding.Request
		device      devices.Device
		expectedErr error
	}{
		{name: "unbound remote device", device: firstPhone},
		{name: "unbound device with a driver", device: emulator, expectedErr: devices.ErrNotBound},
		{
			name: "remote device bound for another project", device: firstPhone, expectedErr: devices.ErrHeld,
			requests: []binding.Request{newBindRequest(firstPhone, otherSession, adminProject)},
		},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			a := authorizer{spec: op.Spec{Effect: op.Read}, session: callerSession, bindings: newBindingManager(t, testCase.requests)}
			if err := a.authorizeUnboundRuntime(shopProject, testCase.device); !errors.Is(err, testCase.expectedErr) {
				t.Errorf("authorizeUnboundRuntime(%s) = %v, expected %v", testCase.device.ID, err, testCase.expectedErr)
			}
		})
	}
}

// createWorktreeProjects returns the same app in a main checkout and in a linked worktree.
func createWorktreeProjects(t *testing.T) (mainProject, linkedProject workspace.Project) {
	t.Helper()
	mainDir := filepath.Join(t.TempDir(), "main")
	linkedDir := filepath.Join(t.TempDir(), "feature")
	for _, args := range [][]string{
		{"init", mainDir},
		{"-C", mainDir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "--allow-empty", "-m", "initial"},
		{"-C", mainDir, "worktree", "add", linkedDir},
	} {
		if output, err := exec.Command("git", args...).CombinedOutput(); err != nil {
			t.Fatalf("git %q: %v\n%s", args, err, output)
		}
	}
	return createProject(t, filepath.Join(mainDir, "shop")), createProject(t, filepath.Join(linkedDir, "shop"))
}

func createProject(t *testing.T, root string) workspace.Project {
	t.Helper()
	project, err := workspace.Load(fakemetro.New(t, fakemetro.Options{Name: "shop", Dir: root}).Root)
	if err != nil {
		t.Fatal(err)
	}
	return project
}

func TestAuthorizeSelector(t *testing.T) {
	mainProject, linkedProject := createWorktreeProjects(t)
	bothProjects := []workspace.Project{mainProject, linkedProject}
	for _, testCase := range []struct {
		name            string
		frontend        op.Frontend
		effect          op.Effect
		selector        string
		project         workspace.Project
		runningProjects []workspace.Project
		expectedErr     error
	}{
		{"MCP action without a selector", op.MCP, op.Act, "", mainProject, bothProjects, workspace.ErrProjectAmbiguous},
		{"MCP action with a short name", op.MCP, op.Act, "shop", mainProject, bothProjects, workspace.ErrProjectAmbiguous},
		{"MCP action with a full name", op.MCP, op.Act, "shop@main", mainProject, bothProjects, nil},
		{"MCP action with a path", op.MCP, op.Act, mainProject.Root, mainProject, bothProjects, nil},
		{"MCP action in a linked worktree", op.MCP, op.Act, "shop", linkedProject, bothProjects, nil},
		{"MCP action while only other apps run", op.MCP, op.Act, "shop", mainProject, []workspace.Project{mainProject, adminProject}, nil},
		{"MCP read", op.MCP, op.Read, "shop", mainProject, bothProjects, nil},
		{"CLI action", op.CLI, op.Act, "shop", mainProject, bothProjects, nil},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			a := authorizer{spec: op.Spec{Effect: testCase.effect}, frontend: testCase.frontend}
			err := a.authorizeSelector(testCase.selector, testCase.project, func() []workspace.Project { return testCase.runningProjects })
			if !errors.Is(err, testCase.expectedErr) {
				t.Errorf("authorizeSelector(%q) = %v, expected %v", testCase.selector, err, testCase.expectedErr)
			}
		})
	}
}

func TestCheckMetroUnchanged(t *testing.T) {
	initialStatus := lifecycle.Status{Instance: "a", State: lifecycle.StateReady}
	restartedStatus := lifecycle.Status{Instance: "b", State: lifecycle.StateReady}
	for _, testCase := range []struct {
		name          string
		replaces      op.Requirement
		currentStatus lifecycle.Status
		expectedErr   error
	}{
		{"same instance", op.Nothing, initialStatus, nil},
		{"crashed", op.Nothing, lifecycle.Status{Instance: "a", State: lifecycle.StateCrashed}, ErrMetroChanged},
		{"restarted by another call", op.Nothing, restartedStatus, ErrMetroChanged},
		{"restarted during an operation that replaces the runtime", op.Runtime, restartedStatus, ErrMetroChanged},
		{"restarted by the operation", op.Metro, restartedStatus, nil},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			a := authorizer{spec: op.Spec{Replaces: testCase.replaces}}
			if err := a.checkMetroUnchanged(initialStatus, testCase.currentStatus); !errors.Is(err, testCase.expectedErr) {
				t.Errorf("checkMetroUnchanged(%+v) = %v, expected %v", testCase.currentStatus, err, testCase.expectedErr)
			}
		})
	}
}

func TestCheckRuntimeUnchanged(t *testing.T) {
	errReloaded := errors.New("the runtime reloaded")
	for replaces, expectedErr := range map[op.Requirement]error{op.Nothing: errReloaded, op.Runtime: nil, op.Metro: nil} {
		a := authorizer{spec: op.Spec{Replaces: replaces}}
		if err := a.checkRuntimeUnchanged(func() error { return errReloaded }); !errors.Is(err, expectedErr) {
			t.Errorf("checkRuntimeUnchanged() with Replaces %d = %v, expected %v", replaces, err, expectedErr)
		}
	}
}

func TestCheckBindingFailsAfterRelease(t *testing.T) {
	manager := newBindingManager(t, []binding.Request{newBindRequest(firstPhone, callerSession, shopProject)})
	c := &Context{binding: manager.FindByDevice(firstPhone.ID)}
	if err := c.CheckBinding(); err != nil {
		t.Fatalf("CheckBinding() before the release = %v, expected nil", err)
	}
	if err := manager.Release(context.Background(), c.binding, "released by the test"); err != nil {
		t.Fatal(err)
	}
	if err := c.CheckBinding(); !errors.Is(err, devices.ErrEnded) {
		t.Errorf("CheckBinding() after the release = %v, expected %v", err, devices.ErrEnded)
	}
}
