//go:build tools

package perf

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCapturedDumps(t *testing.T) {
	for name, expectedMetrics := range map[string]map[string]float64{
		"gfxinfo/rn-feed-flashlight":             {"frames_total": 35360, "frames_janky": 23595, "frame_p90": 48, "ui_fps": unavailableValue},
		"gfxinfo/flashlight-small":               {"frames_total": 21, "frames_janky": 4, "frame_p90": 57},
		"gfxinfo/memorylab":                      {"frames_total": 103, "frames_janky": 50, "frame_p90": 24, "memory_pss": unavailableValue},
		"framestats/android12plus-rn-crlf":       {"frames_total": 3, "frames_janky": 2, "frame_time": 66.7, "frame_worst": 124.7, "refresh_rate": 60.2},
		"framestats/android14-negative-duration": {"frames_total": 377, "frames_janky": 62, "frame_time": 177, "frame_worst": 177, "refresh_rate": 60},
		"framestats/old-16-columns-excerpt":      {"frames_total": unavailableValue, "frame_time": 8.8, "frame_worst": 13.8, "refresh_rate": unavailableValue},
		"meminfo/rn-expo-a":                      {"memory_pss": 237980, "memory_rss": 347552, "frames_total": unavailableValue},
		"meminfo/rn-expo-b":                      {"memory_pss": 226810},
		"meminfo/memorylab":                      {"memory_pss": 337790},
		"meminfo/android14":                      {"memory_pss": 179963},
		"meminfo/header-only":                    {"memory_pss": unavailableValue},
		"am-start/cold-imgapp":                   {"startup_time": 470},
		"am-start/cold-rn-deeplink":              {"startup_time": 227},
		"proc-net-dev/qualcomm-rmnet":            {"device_received": 3438760524},
	} {
		t.Run(name, func(t *testing.T) {
			assertMetrics(t, filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), name+".txt"), expectedMetrics)
		})
	}
}
