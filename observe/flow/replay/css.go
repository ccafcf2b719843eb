package replay

import (
	"context"
	"fmt"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/inject"
	"rnws/observe/screen"
)

// queryCSS returns an element for each visible DOM node that selector matches. Outside a browser nothing matches, as in Maestro.
func (r *runner) queryCSS(ctx context.Context, selector string) ([]screen.Element, error) {
	if r.getPlatform() != devices.Web {
		return nil, nil
	}
	page, err := r.env.ResolveRuntime(ctx)
	if err != nil {
		return nil, err
	}
	reply, err := inject.QueryCSS(ctx, page, selector)
	if err != nil {
		return nil, err
	}
	if reply.IsInvalid {
		return nil, apierror.InvalidInput.New("%.80q is not a valid CSS selector", selector)
	}
	elements := make([]screen.Element, len(reply.Matches))
	for index, match := range reply.Matches {
		elements[index] = screen.Element{
			Ref: fmt.Sprint("css", index), Role: "view", Origin: screen.FromNative,
			Text: match.Text, Rect: match.Rect, VisibleRect: match.VisibleRect, TouchPoint: match.VisibleRect.Center(),
		}
		if match.IsCovered {
			elements[index].BlockReason = screen.Covered
			elements[index].CoveredBy = "a view"
		}
	}
	return elements, nil
}
