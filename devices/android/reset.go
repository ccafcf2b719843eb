package android

import (
	"context"
	"strings"

	"rnws/devices"
)

var _ devices.ResetDriver = (*driver)(nil)

func (d *driver) ClearState(ctx context.Context, id string, app devices.App) error {
	target, err := d.getInstalledApp(ctx, id, app.ID)
	if err != nil {
		return err
	}
	output, err := target.RunCommand(ctx, "pm", "clear", app.ID)
	if err != nil {
		return err
	}
	if !strings.Contains(output, "Success") {
		return devices.ErrCommand.New("%s did not clear the data of %s: %s", id, app.ID, strings.TrimSpace(output))
	}
	return target.forceStop(ctx)
}
