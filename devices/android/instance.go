package android

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/envlist"
	"rnws/internal/lazy"
	"rnws/internal/syncutil"
	"rnws/locks"
)

var _ devices.InstanceDriver = (*driver)(nil)

const (
	// consolePortCount is the number of port pairs that are tried for an instance.
	consolePortCount = 64
	// emulatorGracePeriod lets an emulator delete its temporary disk overlays.
	emulatorGracePeriod = 10 * time.Second
)

// emulatorSharedPrograms are servers that the first emulator starts and all emulators use.
var emulatorSharedPrograms = []string{"adb", "netsimd"}

var (
	// avdLockedPattern matches the emulator's errors for an AVD that is already running without -read-only.
	avdLockedPattern = lazy.Regexp(`(?i)another emulator instance|multiple emulators with the same AVD`)
	// nonPhonePattern matches Android Studio's default names of the AVDs that are not phones or tablets.
	nonPhonePattern = lazy.Regexp(`(?i)(^|_)(wear|tv|television|automotive|desktop|xr)(_|$)`)
)

var errAVDLocked = errors.New("the AVD is running without -read-only")

func (d *driver) StartInstance(ctx context.Context, request devices.InstanceRequest) (devices.Device, error) {
	if request.Instance.HasRunningProcess() {
		return d.waitForInstance(ctx, request, request.Instance)
	}
	program, err := adb.FindTool(request.Environ, "emulator", "emulator")
	if err != nil {
		return devices.Device{}, err
	}
	attachedDevices, err := d.listAttached(ctx)
	if err != nil {
		return devices.Device{}, err
	}
	avds, err := d.listTemplates(ctx, request, attachedDevices)
	if err != nil {
		return devices.Device{}, err
	}
	// Only the emulator can detect whether a running instance of an AVD is writable, so each AVD is tried.
	for _, avd := range avds {
		instance, err := d.spawnInstance(program, avd, request, attachedDevices)
		if err != nil {
			return devices.Device{}, err
		}
		device, err := d.waitForInstance(ctx, request, instance)
		if !errors.Is(err, errAVDLocked) {
			return device, err
		}
		if err := d.StopInstance(ctx, instance); err != nil {
			return devices.Device{}, err
		}
	}
	return devices.Device{}, newAVDLockedError(avds, attachedDevices, request.Settings.AVD)
}

func newAVDLockedError(avds []string, attachedDevices []attachedDevice, configuredAVD string) error {
	labels := slices.Clone(avds)
	for _, device := range attachedDevices {
		index := slices.Index(avds, device.avd)
		if index >= 0 {
			labels[index] = device.Label()
		}
	}
	alternative := "create a second AVD"
	if configuredAVD != "" { // no other AVD is tried
		alternative = `set "devices.avd" to another AVD in config.json in rnws's state directory`
	}
	return devices.ErrCannotCreate.New("the emulator refuses a second instance of an AVD that is running without -read-only: %s", strings.Join(labels, ", ")).
		WithNext("close that emulator and use --device android:new in every worktree, or %s", alternative)
}

// listTemplates returns the AVDs of which request can start an instance, best first.
func (d *driver) listTemplates(ctx context.Context, request devices.InstanceRequest, attachedDevices []attachedDevice) ([]string, error) {
	if !d.server.IsLocal() {
		return nil, devices.ErrCannotCreate.New("an emulator cannot be started for an adb server on another machine").WithNext("rnws devices")
	}
	avds := d.listAVDs(ctx, request.Environ)
	if len(avds) == 0 {
		return nil, cmp.Or(ctx.Err(), error(devices.ErrCannotCreate.New("emulator -list-avds lists no Android virtual device").
			WithNext("create one in Android Studio's Device Manager, or with avdmanager create avd")))
	}
	configuredAVD := request.Settings.AVD
	if configuredAVD != "" {
		index := slices.IndexFunc(avds, func(avd string) bool { return strings.EqualFold(avd, configuredAVD) })
		if index < 0 {
			return nil, devices.ErrCannotCreate.New(`"devices.avd" is %q, but the AVDs are: %.600s`, configuredAVD, strings.Join(avds, ", ")).
				WithNext("correct config.json in rnws's state directory")
		}
		avds = avds[index : index+1]
	} else {
		avds = rankAVDs(avds, attachedDevices, request.ListInstances())
	}
	// Instances of one AVD report the same device id to Metro, so one Metro cannot serve two of them.
	unboundAVDs := slices.DeleteFunc(slices.Clone(avds), func(avd string) bool { return slices.Contains(request.BoundNames, avd) })
	if len(unboundAVDs) == 0 {
		return nil, devices.ErrCannotCreate.New("%s is already bound for %s, whose Metro cannot distinguish two instances of one AVD", strings.Join(avds, ", "), request.Project.FullName()).
			WithNext("rnws release; or create a second AVD")
	}
	return unboundAVDs, nil
}

// rankAVDs sorts avds by name, with those that the user is running last. It omits watches, televisions and cars,
// unless avds has nothing else.
func rankAVDs(avds []string, attachedDevices []attachedDevice, instances []devices.Instance) []string {
	phoneAVDs := slices.DeleteFunc(slices.Clone(avds), nonPhonePattern().MatchString)
	if len(phoneAVDs) > 0 {
		avds = phoneAVDs
	}
	ranks := map[string]int{}
	for _, device := range attachedDevices {
		if !slices.ContainsFunc(instances, func(instance devices.Instance) bool { return instance.DeviceID == device.ID }) {
			ranks[device.avd] = 1
		}
	}
	return slices.SortedFunc(slices.Values(avds), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], cmp.Compare(a, b)) })
}

// spawnInstance records and starts a read-only instance of avd on an unused pair of ports.
func (d *driver) spawnInstance(program, avd string, request devices.InstanceRequest, attachedDevices []attachedDevice) (devices.Instance, error) {
	d.consolePortMu.Lock()
	defer d.consolePortMu.Unlock()
	port, err := findConsolePort(request, attachedDevices)
	if err != nil {
		return devices.Instance{}, err
	}
	instance := devices.Instance{Name: avd, DeviceID: formatEmulatorSerial(port), IsEphemeral: true, ConsolePort: port}
	args := []string{"-avd", avd, "-ports", fmt.Sprintf("%d,%d", port, port+1), "-no-snapshot-save", "-read-only"}
	if runtime.GOOS == "linux" && envlist.Get(request.Environ, "DISPLAY") == "" && envlist.Get(request.Environ, "WAYLAND_DISPLAY") == "" {
		args = append(args, "-no-window", "-noaudio", "-no-boot-anim")
	}
	cmd := exec.Command(program, args...)
	cmd.Env = request.Environ
	cmd.Dir = os.TempDir() // on Windows, a working directory in the worktree would prevent its removal
	_, err = locks.Spawn(cmd, locks.Spec{
		Stdout: request.LogPath, Stderr: request.LogPath, SharedPrograms: emulatorSharedPrograms,
		SaveClaim: func(claim locks.Claim) error {
			instance.Claim = &claim
			return request.Save(instance)
		},
	})
	if err != nil {
		return instance, fmt.Errorf("cannot start %s: %w", program, err)
	}
	return instance, nil
}

// findConsolePort returns an even port P such that no instance, adb device or listener uses P or P+1.
func findConsolePort(request devices.InstanceRequest, attachedDevices []attachedDevice) (int, error) {
	instances := request.ListInstances()
	firstPort := request.Settings.FirstEmulatorPort
	endPort := firstPort + 2*consolePortCount
	for port := firstPort; port < endPort; port += 2 {
		isRecorded := slices.ContainsFunc(instances, func(instance devices.Instance) bool { return instance.ConsolePort == port })
		isAttached := slices.ContainsFunc(attachedDevices, func(device attachedDevice) bool { return toEmulatorSerial(device.ID) == formatEmulatorSerial(port) })
		if !isRecorded && !isAttached && canListen(port) && canListen(port+1) {
			return port, nil
		}
	}
	return 0, devices.ErrCannotCreate.New("no pair of ports from %d to %d is free for an emulator", firstPort, endPort-1).
		WithNext(`set "devices.firstEmulatorPort" in config.json in rnws's state directory`)
}

// canListen reports whether an emulator could listen on port.
func canListen(port int) bool {
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}

func formatEmulatorSerial(consolePort int) string { return "emulator-" + strconv.Itoa(consolePort) }

// waitForInstance polls until instance has booted. It identifies the instance by its port, since instances share a name.
func (d *driver) waitForInstance(ctx context.Context, request devices.InstanceRequest, instance devices.Instance) (devices.Device, error) {
	for {
		entries, err := d.server.ListDevices(ctx)
		if err != nil {
			return devices.Device{}, err
		}
		var device attachedDevice
		isProbed := false
		index := slices.IndexFunc(entries, func(entry adb.Entry) bool {
			return toEmulatorSerial(entry.Serial) == formatEmulatorSerial(instance.ConsolePort)
		})
		if index >= 0 {
			device, isProbed = d.probeDevice(ctx, entries[index])
		}
		// This check follows the probe: if the process has exited, the port may belong to another emulator.
		if !instance.HasRunningProcess() {
			return devices.Device{}, newInstanceExitError(instance.Name, request.LogPath)
		}
		if isProbed && device.State == devices.Ready {
			instance.DeviceID = device.ID
			return device.Device, request.Save(instance)
		}
		if err := syncutil.Sleep(ctx, bootPollInterval); err != nil {
			return devices.Device{}, err
		}
	}
}

func newInstanceExitError(avd, logPath string) error {
	var output string
	if logFile, err := os.Open(logPath); err == nil {
		defer logFile.Close()
		output = readLogTail(logFile)
	}
	if avdLockedPattern().MatchString(output) {
		return devices.ErrCannotCreate.New("%s: %w", avd, errAVDLocked).WithNext("close that emulator")
	}
	return devices.ErrCommand.New("the emulator exited before %s had booted: %s", avd, output).WithNext("emulator -avd %s -read-only", avd)
}

// StopInstance signals only the recorded process tree. It never uses the serial, which another emulator may have by now.
func (d *driver) StopInstance(_ context.Context, instance devices.Instance) error {
	if instance.Claim == nil {
		return nil
	}
	return locks.Adopt(*instance.Claim).Stop(locks.StopOptions{GracePeriod: emulatorGracePeriod})
}

func (d *driver) DeleteInstance(ctx context.Context, instance devices.Instance) error {
	return d.StopInstance(ctx, instance)
}
