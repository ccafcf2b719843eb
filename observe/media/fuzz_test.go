package media

import (
	"testing"
)

func FuzzAreas(f *testing.F) {
	f.Add("0,100.5,200,48 1 2 3 4")
	f.Fuzz(func(t *testing.T, text string) {
		areas, _ := parseAreas(text)
		for _, area := range areas {
			if !(area.Width > 0 && area.Height > 0 && area.X+area.Width < 2*maxPixels) {
				t.Errorf("parseAreas(%q) returned the invalid area %+v", text, area)
			}
		}
	})
}
