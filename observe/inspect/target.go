package inspect

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"rnws/observe/inject"
	"rnws/observe/screen"
)

// describeTarget accepts every target that tap does. It looks up a testID or a component name in React's tree, which
// includes mounted components that are not displayed, and a ref or a text on the screen.
func describeTarget(ctx context.Context, env inspectEnv, query inject.InspectQuery) (componentReply, error) {
	selector := screen.ParseSelector(query.Target)
	query.Point = parsePoint(query.Target)
	switch {
	case selector.TestID != "":
		query.Target = selector.TestID
		query.MatchBy = "testID"
	case selector.Component != "":
		query.Target = selector.Component
		query.MatchBy = "name"
	case selector.Ref != "" || selector.Text != "":
		return describeElement(ctx, env, selector, query)
	}
	component, err := inject.InspectComponent[componentReply](ctx, env.Runtime(), query)
	if selector.TestIDOrText == "" || query.Point != nil || !errors.Is(err, inject.ErrNotFound) {
		return component, err
	}
	component, textErr := describeElement(ctx, env, selector, query)
	if errors.Is(textErr, errNoElement) {
		return component, err
	}
	return component, textErr
}

var errNoElement = errors.New("no element matches")

func describeElement(ctx context.Context, env inspectEnv, selector screen.Selector, query inject.InspectQuery) (componentReply, error) {
	snapshot, err := screen.NewController(env).Read(ctx)
	if err != nil {
		return componentReply{}, err
	}
	element, err := selectElement(snapshot, selector, query.Nth)
	if err != nil {
		return componentReply{}, err
	}
	query.HostID = element.GetHostID()
	if query.HostID == 0 {
		return componentReply{}, inject.ErrNotFound.New("%s is not rendered by React", element.FormatBrief()).WithNext("rnws tree")
	}
	return inject.InspectComponent[componentReply](ctx, env.Runtime(), query)
}

// selectElement returns match number nth. If nth is 0, it chooses among several matches as tap does.
func selectElement(snapshot *screen.Snapshot, selector screen.Selector, nth int) (screen.Element, error) {
	matches := snapshot.FindMatches(selector)
	if len(matches) == 0 {
		return screen.Element{}, inject.ErrNotFound.New("%w %s on the screen", errNoElement, selector).WithNext("rnws screen --all, or rnws tree")
	}
	if nth > 0 && nth <= len(matches) {
		return matches[nth-1], nil
	}
	if element, err := snapshot.FindUnique(selector); nth == 0 && err == nil {
		return element, nil
	}
	const maxChoices = 20
	var choices []string
	for index, element := range matches[:min(len(matches), maxChoices)] {
		choices = append(choices, fmt.Sprintf("%d: %s", index+1, element.FormatBrief()))
	}
	errorCode := inject.ErrAmbiguous
	if nth > 0 {
		errorCode = inject.ErrNotFound
	}
	return screen.Element{}, errorCode.New("%s matches %d elements. Choices: %s", selector, len(matches), strings.Join(choices, ", ")).
		WithNext("choose with --nth, from 1 to %d, or pass a ref", len(matches)).WithDetail("choices", choices)
}
