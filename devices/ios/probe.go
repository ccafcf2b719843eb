package ios

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"rnws/devices"
	"rnws/devices/nativetree"
)

// DescribePoint returns the element at point. Unlike describe-all, it finds the buttons of tab bars and navigation
// bars.
func (d *driver) DescribePoint(ctx context.Context, id string, point devices.Point) (devices.Node, error) {
	var output bytes.Buffer
	if err := d.runIDB(ctx, id, &output, "ui describe-point", strconv.Itoa(int(point.X)), strconv.Itoa(int(point.Y))); err != nil {
		return devices.Node{}, err
	}
	dump, err := nativetree.Parse(slices.Concat([]byte("["), output.Bytes(), []byte("]")))
	if err != nil {
		return devices.Node{}, err
	}
	return dump.Nodes[0], nil
}
