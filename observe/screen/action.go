package screen

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

// ActionEvent is the timeline kind of a successful action. The event's Data is an Action.
const ActionEvent timeline.Kind = "action"

// Action records an input action with enough detail to replay it. It never contains typed text.
type Action struct {
	// Kind is a devices.GestureKind, "type", "erase", "scroll", "key" or "rotate".
	Kind    string `json:"do"`
	Session string `json:"session"`

	Element  *ElementDescriptor `json:"element,omitempty"` // for "scroll", the element that was scrolled into view
	Point    *devices.Point     `json:"at,omitempty"`
	EndPoint *devices.Point     `json:"to,omitempty"`
	Argument string             `json:"way,omitempty"` // a direction, a key or an orientation
	Scale    float64            `json:"scale,omitempty"`
	Length   int                `json:"length,omitempty"`  // the number of characters typed or erased
	Appends  bool               `json:"appends,omitempty"` // the field's existing text was not cleared

	AfterSeq    int64        `json:"after"` // the seq of the last event before the action started
	Screen      devices.Rect `json:"screen"`
	RouteBefore string       `json:"routeBefore,omitempty"`
	RouteAfter  string       `json:"routeAfter,omitempty"`
}

// ElementDescriptor contains the attributes that identify an element in a later run.
type ElementDescriptor struct {
	Role      string   `json:"role"`
	TestID    string   `json:"testID,omitempty"`
	Text      string   `json:"text,omitempty"`
	Label     string   `json:"label,omitempty"`
	Hint      string   `json:"hint,omitempty"`
	Parts     []string `json:"parts,omitempty"` // the texts inside a control
	Component string   `json:"component,omitempty"`
	IsSecure  bool     `json:"secure,omitempty"`
	Origin    string   `json:"from,omitempty"`
	// MatchCount is the number of visible elements with the same testID, or without a testID, the same role and name.
	// Index is this element's position among them.
	MatchCount int `json:"alike"`
	Index      int `json:"index"`
	// IsNameUnique is set if the testID is shared but no other mounted element has the same text or label.
	IsNameUnique bool `json:"nameUnique,omitempty"`
}

// DescribeElement returns the descriptor of element, with the content of secure fields masked.
func (s *Snapshot) DescribeElement(element Element) *ElementDescriptor {
	descriptor := &ElementDescriptor{Role: element.Role, TestID: element.TestID, Text: element.Mask().Text, Label: element.Mask().Label, Hint: element.Hint, Component: element.Component, IsSecure: element.IsSecure, Origin: element.Origin}
	for _, candidate := range s.Elements {
		if candidate.IsPart && candidate.Parent == element.Ref && hasReadableText(candidate.Text) {
			descriptor.Parts = append(descriptor.Parts, candidate.Mask().Text)
		}
		if candidate.Ref == element.Ref {
			descriptor.Index = descriptor.MatchCount
		}
		if candidate.IsVisible() && !candidate.IsPart && candidate.TestID == element.TestID && (element.TestID != "" || candidate.Role == element.Role && candidate.Name() == element.Name()) {
			descriptor.MatchCount++
		}
	}
	descriptor.IsNameUnique = s.isTestIDShared(element) && s.isNameUnique(element)
	return descriptor
}

func (a Action) String() string {
	parts := []string{a.Kind, a.Argument}
	if a.Length > 0 {
		parts = append(parts, FormatCharacterCount(a.Length))
	}
	descriptor := a.Element
	if descriptor != nil {
		parts = append(parts, Element{Role: descriptor.Role, Text: descriptor.Text, Label: descriptor.Label, Hint: descriptor.Hint, TestID: descriptor.TestID}.FormatBrief())
	} else if a.Point != nil {
		parts = append(parts, fmt.Sprintf("%.0f,%.0f", a.Point.X, a.Point.Y))
	}
	return strings.Join(strings.Fields(strings.Join(parts, " ")), " ")
}

// GetLastActionStartSeq returns the AfterSeq of the latest action on device, or 0 if there is none.
func GetLastActionStartSeq(ctx context.Context, log *timeline.Log, device devices.DeviceKey) (int64, error) {
	page, err := log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{ActionEvent}, Device: timeline.NewDeviceFilter(device), Limit: 1})
	var lastAction Action
	if err == nil && len(page.Events) > 0 {
		err = json.Unmarshal(page.Events[0].Data, &lastAction)
	}
	return lastAction.AfterSeq, err
}

// performAction calls execute, waits until the screen is stable, and appends action to the timeline.
func (c *Controller) performAction(ctx context.Context, initialSnapshot *Snapshot, action *Action, execute func(devices.Driver, string) error) (Outcome, error) {
	return c.performOnTarget(ctx, &Target{Snapshot: initialSnapshot}, action, execute)
}

// performOnTarget is like performAction, but execute may replace target.Snapshot with a later snapshot.
func (c *Controller) performOnTarget(ctx context.Context, target *Target, action *Action, execute func(devices.Driver, string) error) (Outcome, error) {
	driver, id := c.getDriver()
	if driver == nil {
		return Outcome{}, binding.NewNoBindingError(c.env.Project())
	}
	if c.getInputTraits().IsPortraitOnly && target.Snapshot.Screen.Orientation == devices.Landscape && action.Kind != "key" && action.Kind != "rotate" {
		return Outcome{}, devices.ErrUnsupported.New("the app is in landscape, where idb sends touches to the wrong coordinates").
			WithNext("rnws rotate portrait")
	}
	latestPage, err := c.env.Timeline().Read(ctx, timeline.Query{Kinds: []timeline.Kind{ActionEvent}, Limit: 1})
	if err != nil {
		return Outcome{}, err
	}
	if err := execute(driver, id); err != nil {
		return Outcome{}, err
	}
	initialSnapshot := target.Snapshot
	outcome, err := c.WaitUntilStable(ctx, initialSnapshot, latestPage.NextSeq)
	if err == nil {
		outcome.Errors, err = c.ListErrors(ctx, timeline.Query{After: latestPage.NextSeq})
	}
	if err != nil {
		return outcome, err
	}
	if c.app != nil && (action.Kind == "scroll" || action.Kind == string(devices.Swipe)) {
		_ = inject.ResetScrollBaselines(ctx, c.app) // affects only the scroll steps of a saved flow, so errors are ignored
	}
	action.Session = c.env.Session().Name
	action.AfterSeq = latestPage.NextSeq
	action.Screen = initialSnapshot.Screen.Bounds()
	action.RouteBefore = initialSnapshot.Route
	action.RouteAfter = outcome.After.Route
	data, _ := json.Marshal(action) // cannot fail: action has only strings and finite numbers
	labels := timeline.Labels{Source: timeline.Rnws, Kind: ActionEvent, Level: timeline.Info, DeviceRef: timeline.NewDeviceRef(c.getDevice())}
	c.env.Timeline().Append(timeline.Event{Labels: labels, Text: action.String(), Data: data})
	return outcome, nil
}

// PressKey presses key. initialSnapshot is the current snapshot.
func (c *Controller) PressKey(ctx context.Context, initialSnapshot *Snapshot, key devices.Key) (Outcome, error) {
	return c.performAction(ctx, initialSnapshot, &Action{Kind: "key", Argument: string(key)}, func(driver devices.Driver, id string) error {
		if key == devices.KeyHideKeyboard && c.getInputTraits().LacksHideKeyboardKey {
			return c.typer.blurFocusedField(ctx, initialSnapshot)
		}
		return driver.PressKeys(ctx, id, key)
	})
}

// Rotate sets the screen's orientation. The original setting is restored when the binding ends.
func (c *Controller) Rotate(ctx context.Context, initialSnapshot *Snapshot, orientation devices.Orientation) (Outcome, error) {
	return c.performAction(ctx, initialSnapshot, &Action{Kind: "rotate", Argument: string(orientation)}, func(driver devices.Driver, id string) error {
		return driver.RotateScreen(ctx, id, orientation, c.env.Binding().JournalChange)
	})
}
