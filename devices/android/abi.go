package android

import (
	"context"
	"strings"
)

// ListABIs returns the ABIs that the device supports, in order of preference.
func (d *driver) ListABIs(ctx context.Context, id string) ([]string, error) {
	abiList, err := d.server.Device(id).RunCommand(ctx, "getprop", "ro.product.cpu.abilist")
	return strings.Fields(strings.ReplaceAll(abiList, ",", " ")), err
}
