//go:build tools

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image/jpeg"
	"math"
	"os"
	"path/filepath"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/media"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

func TestScreenshotsAndRecordings(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	adb := env.StartADB()
	phone := adb.StartPhone("--installed", expoGoAppID+":expo-go")
	dir := env.CopyApp(harness.DemoExpo)
	env.RunUp(dir, "--device", phone.Serial)
	phone.WaitForBoot(1)
	phone.SendCommand("tap", adbtest.Fields{"testID": "lab-visual"})

	t.Run("compare detects the phone's modal, and the back key restores the screen", func(t *testing.T) {
		env := env.ForTest(t)
		adb := adb.ForTest(t)
		phone := phone.ForTest(t)
		baselinePath := harness.RunJSON[media.ScreenshotResult](env, dir, "screenshot").Path
		phone.SendCommand("tap", adbtest.Fields{"testID": "open-modal"})
		assertContains(t, env.Run(dir, "compare", baselinePath).String(), "exit status 1", "0,24,412,892")
		adb.RunADB("-s", phone.Serial, "shell", "input keyevent KEYCODE_BACK")
		env.WaitForSuccess(dir, "compare", baselinePath)
	})
	t.Run("phone", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		checkMediaCommands(t, env, dir, "android", 412, "avc1", func() { phone.SendCommand("tap", adbtest.Fields{"testID": "decaf"}) })
	})

	t.Run("browser", func(t *testing.T) {
		env := env.ForTest(t)
		env.MustRun(dir, "release")
		env.RunUp(dir, "--web")
		env.MustRun(dir, "app", "open-url", "/labs/visual")
		env.WaitForSuccess(dir, "eval", "document.querySelector('[data-testid=row-12]').id")
		checkMediaCommands(t, env, dir, "web", 390, "jpeg", func() { env.MustRun(dir, "eval", "document.querySelector('[role=switch]').click()") })
	})
}

// checkMediaCommands requires the visual lab on the screen. toggleSwitch toggles the lab's switch, which also colors a
// badge at the other end of its row.
func checkMediaCommands(t *testing.T, env *harness.Env, dir, platform string, width int, codec string, toggleSwitch func()) {
	env.MustFail(media.ErrBaselineNotFound, dir, "compare", "lab")
	assertContains(t, env.MustRun(dir, "record", "baseline", "Lab"), filepath.Join(".rnws", "baselines", "lab."+platform+".png"))
	env.MustFail(apierror.InvalidInput, dir, "record", "baseline", "lab")
	env.MustFail(apierror.InvalidInput, dir, "record", "baseline", "../lab")
	env.MustRun(dir, "record", "baseline", "title", "--area", "0,24,200,40")
	assertContains(t, env.MustRun(dir, "compare", "lab"), "same")

	agent := env.StartAgent(dir)
	agent.MustCall("record", harness.Args{"action": "start"})
	env.MustFail(media.ErrAlreadyRecording, dir, "record", "start")
	toggleSwitch()
	var comparison media.CompareResult
	env.WaitUntil("compare reports 2 regions, the switch and the badge", func() (any, bool) {
		result := env.Run(dir, "compare", "lab", "--json")
		return result, result.ExitCode == 1 && json.Unmarshal([]byte(result.Stdout), &comparison) == nil && len(comparison.Regions) == 2
	})
	badge := comparison.Regions[1]
	if math.Round(badge.X) != 36 || math.Abs(badge.Width-16) > 1 || comparison.Similarity < 0.99 {
		t.Errorf("expected a badge region of width 16 at x=36 and a similarity of at least 0.99, got %+v", comparison)
	}
	rowArea := fmt.Sprintf("0,%g,420,40", comparison.Regions[0].Y-5)
	assertContains(t, agent.MustCall("screenshot", harness.Args{"action": "compare", "before": "lab", "after": comparison.AfterPath, "ignore": []string{rowArea}}), "same")
	assertContains(t, env.MustRun(dir, "compare", "title"), "same")

	toolResult, err := agent.Session.CallTool(t.Context(), &sdk.CallToolParams{Name: "screenshot"})
	if err != nil || len(toolResult.Content) != 2 {
		t.Fatalf("screenshot tool: expected 2 content parts, got %+v, error %v", toolResult, err)
	}
	imageConfig, _ := jpeg.DecodeConfig(bytes.NewReader(toolResult.Content[1].(*sdk.ImageContent).Data))
	assertEqual(t, imageConfig.Width, width)
	assertEqual(t, harness.RunJSON[media.ScreenshotResult](env, dir, "screenshot", "--area", "20,40,100,60").Area, devices.Rect{X: 20, Y: 40, Width: 100, Height: 60})

	video := harness.RunJSON[media.RecordResult](env, dir, "record", "stop")
	data, _ := os.ReadFile(video.Path)
	_, moovBox, _ := bytes.Cut(data, []byte("moov"))
	assertEqual(t, video.IsDone && bytes.Contains(moovBox, []byte(codec)), true)
}
