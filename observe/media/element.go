package media

import (
	"context"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/screen"
)

type screenshotEnv interface {
	Env
	screen.Env
}

type screenshotInput struct {
	Target string `json:"target" help:"capture only this element; accepts the same selectors as tap" hint:"only this element" op:"positional"`
	areaInput
}

func (input screenshotInput) resolveArea(ctx context.Context, env screenshotEnv) (devices.Rect, error) {
	selector := screen.ParseSelector(input.Target)
	switch {
	case selector.IsZero():
		return input.parseArea()
	case input.Area != "" || selector.Point != nil:
		return devices.Rect{}, apierror.InvalidInput.New("target must be an element, and cannot be combined with area").WithNext("rnws screenshot --area x,y,width,height")
	}
	target, err := screen.NewController(env).FindTarget(ctx, selector, time.Second)
	if element := target.Element; element != nil && element.IsVisible() { // a disabled element can still be captured
		return element.VisibleRect, nil
	}
	return devices.Rect{}, err
}
