package replay

import (
	"image"
	"image/color"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
)

func TestFollowRouteEndsAtEachPointInMaestrosTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		points := []devices.Coordinates{{Latitude: 48, Longitude: 2}, {Latitude: 49, Longitude: 2}, {Latitude: 49, Longitude: 1}}
		var visited []devices.Coordinates
		startTime := time.Now()
		err := followRoute(t.Context(), points, 100, func(point devices.Coordinates) error {
			visited = append(visited, point)
			return nil
		})
		if err != nil || len(visited) != 101 || visited[0] != points[0] || visited[25].Latitude != 48.5 || visited[50] != points[1] || visited[100] != points[2] {
			t.Errorf("followRoute() visited %v (err = %v), expected 101 points that include each waypoint", visited, err)
		}
		elapsed := time.Since(startTime).Round(time.Second)
		if elapsed != 39*time.Second {
			t.Errorf("followRoute() took %s, expected 39s", elapsed)
		}
	})
}

func TestCompareImagesUsesColorDistance(t *testing.T) {
	expected := image.NewRGBA(image.Rect(0, 0, 2, 2))
	actual := image.NewRGBA(image.Rect(10, 20, 12, 22))
	actual.SetRGBA(10, 20, color.RGBA{R: 44, A: 255})
	actual.SetRGBA(11, 21, color.RGBA{R: 26, G: 26, B: 26, A: 255})
	percentage, diff := compareImages(expected, actual)
	if percentage != 75 || diff.RGBAAt(11, 21).R != 255 || diff.RGBAAt(10, 20).R != 44 {
		t.Errorf("compareImages() = %g%% with diff pixels %v, expected 75%% and only the last pixel red", percentage, diff.Pix)
	}
}
