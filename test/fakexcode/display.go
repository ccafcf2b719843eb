package fakexcode

import (
	"context"
	"image"
	"image/png"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The screen of every simulator, in pixels. It is always black.
const (
	screenWidth  = 1206
	screenHeight = 2622
)

// accessibilityTree is the output of idb ui describe-all: an app with one button.
const accessibilityTree = `[{"type":"Application","AXLabel":"App","frame":{"x":0,"y":0,"width":402,"height":874},"children":[
{"type":"Button","AXLabel":"Go","AXUniqueId":"go","enabled":true,"frame":{"x":20,"y":100,"width":80,"height":44}}]}]`

func (s *Simulator) runGetenv(name string) response {
	values := map[string]int{"WIDTH": screenWidth, "HEIGHT": screenHeight, "SCALE": 3}
	return newSuccess(strconv.Itoa(values[strings.TrimPrefix(name, "SIMULATOR_MAINSCREEN_")]) + "\n")
}

// runIO implements simctl io. The video is a placeholder, written when the recorder is interrupted.
func (s *Simulator) runIO(ctx context.Context, args []string, send func(response)) response {
	path := args[len(args)-1]
	switch args[0] {
	case "screenshot":
		file, err := os.Create(path)
		s.xcode.reportError(err)
		defer file.Close()
		s.xcode.reportError(png.Encode(file, image.NewGray(image.Rect(0, 0, screenWidth, screenHeight))))
	case "recordVideo":
		send(response{Err: "Recording started\n"})
		s.xcode.waitForCancel(ctx)
		s.xcode.reportError(os.WriteFile(path, []byte("video"), 0o600))
	default:
		return s.xcode.rejectUnknownCommand(args)
	}
	return newSuccess("")
}

func (x *Xcode) waitForCancel(ctx context.Context) {
	for ctx.Err() == nil {
		x.changed.Wait()
	}
}

// runIDB implements idb, and records each input as an action.
func (x *Xcode) runIDB(ctx context.Context, args []string, send func(response)) response {
	if x.options.HasOldIDB && slices.Contains([]string{"multi-tap", "rotate", "pinch"}, args[1]) {
		return newFailure(2, "usage: idb ui [-h] ...\nidb ui: error: argument ui: invalid choice: '"+args[1]+"'")
	}
	if slices.Equal(args, []string{"ui", "multi-tap", "--help"}) {
		return newSuccess("usage: idb ui multi-tap [-h] [--count COUNT] [--duration DURATION] [--pause PAUSE] x y\n")
	}
	udidIndex := slices.Index(args, "--udid")
	i := slices.IndexFunc(x.simulators, func(s *Simulator) bool { return udidIndex >= 0 && s.UDID == args[udidIndex+1] && s.launchd != nil })
	if i < 0 {
		return newFailure(1, "Cannot spawn companion, no matching target")
	}
	switch s, subcommand := x.simulators[i], strings.Join(args[:udidIndex], " "); subcommand {
	case "ui describe-all":
		if s.settings["orientation"] != "PORTRAIT" {
			return newSuccess(strings.Replace(accessibilityTree, `"width":402,"height":874`, `"width":874,"height":402`, 1))
		}
		return newSuccess(accessibilityTree)
	case "ui rotate":
		s.settings["orientation"] = args[udidIndex+2]
	case "video-stream":
		send(response{Out: "\x00\x00\x00\x01"})
		x.waitForCancel(ctx)
	case "ui tap", "ui multi-tap", "ui swipe", "ui pinch", "ui text", "ui button", "ui key-sequence":
		if x.options.HasOldIDB {
			break
		}
		s.actions = append(s.actions, strings.Join(slices.Concat(args[1:udidIndex], args[udidIndex+2:]), " "))
		s.deliverInput(args[1], args[udidIndex+2:])
	default:
		return x.rejectUnknownCommand(args)
	}
	return newSuccess("")
}
