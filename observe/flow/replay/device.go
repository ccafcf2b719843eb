package replay

import (
	"context"
	"errors"
	"math"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/flow/maestro"
)

// runDeviceCommand runs a command that changes the device rather than the app.
func (r *runner) runDeviceCommand(ctx context.Context, cmd command) (err error) {
	binding := r.env.Binding()
	r.lastActionSeq = r.env.Timeline().LatestSeq()
	r.isSnapshotCurrent = false
	defer func() { r.lastActionTime = time.Now() }()
	switch cmd.Command {
	case "clearKeychain":
		return r.clearKeychain(ctx)
	case "setDarkMode":
		err = binding.SetSetting(ctx, devices.DarkMode, cmd.args["value"])
	case "setAirplaneMode":
		err = binding.SetSetting(ctx, devices.AirplaneMode, cmd.args["value"])
	case "toggleDarkMode":
		err = r.toggleSetting(ctx, devices.DarkMode)
	case "toggleAirplaneMode":
		err = r.toggleSetting(ctx, devices.AirplaneMode)
	case "setLocation":
		err = binding.SetSetting(ctx, devices.Location, cmd.args["latitude"]+","+cmd.args["longitude"])
	case "travel":
		err = r.runTravel(ctx, cmd)
	case "addMedia":
		err = r.addMedia(ctx, cmd)
	}
	return r.warnIfUnsupported(cmd, err)
}

// warnIfUnsupported converts ErrUnsupported to a warning, since the same flow runs on every platform. It returns any
// other err.
func (r *runner) warnIfUnsupported(cmd command, err error) error {
	if !errors.Is(err, devices.ErrUnsupported) {
		return err
	}
	r.addStepWarning(cmd.Step, "did nothing: "+apierror.From(err).Message)
	return nil
}

// clearKeychain does nothing on a platform without a keychain.
func (r *runner) clearKeychain(ctx context.Context) error {
	if r.getPlatform() != devices.IOS {
		return nil
	}
	return r.env.Binding().ResetKeychain(ctx)
}

func (r *runner) toggleSetting(ctx context.Context, setting devices.Setting) error {
	value, err := r.env.Binding().GetSetting(ctx, setting)
	if err != nil {
		return err
	}
	return r.env.Binding().SetSetting(ctx, setting, devices.FormatSwitch(value != devices.On))
}

func (r *runner) assertDarkMode(ctx context.Context, isDarkExpected bool) error {
	value, err := r.env.Binding().GetSetting(ctx, devices.DarkMode)
	if err == nil && (value == devices.On) != isDarkExpected {
		return ErrAssertion.New("expected dark mode to be %s, but it is %s", devices.FormatSwitch(isDarkExpected), devices.FormatSwitch(!isDarkExpected))
	}
	return err
}

func (r *runner) addMedia(ctx context.Context, cmd command) error {
	paths, err := r.expandItems(ctx, cmd)
	if err != nil {
		return err
	}
	for index, path := range paths {
		paths[index] = maestro.ResolvePath(cmd.File, path)
	}
	return r.env.Binding().AddMedia(ctx, paths...)
}

func (r *runner) runTravel(ctx context.Context, cmd command) error {
	const defaultSpeed = 4
	items, err := r.expandItems(ctx, cmd)
	if err != nil {
		return err
	}
	points := make([]devices.Coordinates, len(items))
	for index, item := range items {
		var ok bool
		if points[index], ok = devices.ParseCoordinates(item); !ok {
			return apierror.InvalidInput.New("the point %s is not LATITUDE, LONGITUDE in degrees", cmd.Items[index])
		}
	}
	return followRoute(ctx, points, cmd.getFloat("speed", defaultSpeed), func(point devices.Coordinates) error {
		return r.env.Binding().SetSetting(ctx, devices.Location, point.String())
	})
}

// followRoute calls setLocation for the first point, and then at even intervals along each leg.
func followRoute(ctx context.Context, points []devices.Coordinates, speed float64, setLocation func(devices.Coordinates) error) error {
	const (
		stepsPerLeg = 50
		// Maestro converts degrees to radians twice, which shortens every leg by a factor of 57. Flows are written for its durations.
		metersPerDegree = 6_371_000 * (math.Pi / 180) * (math.Pi / 180)
	)
	if err := setLocation(points[0]); err != nil {
		return err
	}
	for index, end := range points[1:] {
		latitudeDelta := end.Latitude - points[index].Latitude
		longitudeDelta := end.Longitude - points[index].Longitude
		seconds := min(math.Hypot(latitudeDelta, longitudeDelta)*metersPerDegree/speed, math.MaxInt32)
		for remainingSteps := stepsPerLeg - 1; remainingSteps >= 0; remainingSteps-- {
			fraction := float64(remainingSteps) / stepsPerLeg
			err := setLocation(devices.Coordinates{Latitude: end.Latitude - latitudeDelta*fraction, Longitude: end.Longitude - longitudeDelta*fraction})
			if err == nil {
				err = syncutil.Sleep(ctx, time.Duration(seconds/stepsPerLeg*float64(time.Second)))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
