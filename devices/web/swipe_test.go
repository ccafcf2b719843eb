//go:build tools

package web

import (
	"fmt"
	"testing"
	"time"

	"rnws/devices"
)

// swipeRecorderScript summarizes each touch sequence as "startX>lastMoveX>endX", followed by any anomalies in the
// sequence.
const swipeRecorderScript = `(() => {
	document.body.innerHTML = '<div style="overflow-x:auto"><div style="width:9000px;height:300px"></div></div>';
	history.pushState({}, "", "/second");
	window.swipes = [];
	let positions = null;
	const getX = (event) => Math.round(event.changedTouches[0].clientX);
	addEventListener("touchstart", (event) => { positions = [getX(event)] });
	addEventListener("touchmove", (event) => { positions ? positions.push(getX(event)) : swipes.push("stray move") });
	addEventListener("touchcancel", () => swipes.push("cancelled"));
	addEventListener("touchend", (event) => {
		const direction = Math.sign(getX(event) - positions[0]);
		const isMonotonic = positions.every((x, index) => index === 0 || (x - positions[index - 1]) * direction >= 0);
		swipes.push([positions[0], positions.at(-1), getX(event)].join(">") + (isMonotonic ? "" : " reversed: " + positions));
		positions = null;
	});
	return "ready";
})()`

func TestConsecutiveSwipesArriveAsSentAndLeaveTheHistoryUnchanged(t *testing.T) {
	f := newFixture(t)
	f.launchApp()
	f.assertEvaluatesTo(swipeRecorderScript, "ready")
	for _, y := range []float64{150, 500} { // inside and outside the scrollable element
		for _, swipe := range []struct{ fromX, toX float64 }{{330, 60}, {330, 60}, {60, 330}, {5, 380}, {380, 20}} {
			startPoint, endPoint := devices.Point{X: swipe.fromX, Y: y}, devices.Point{X: swipe.toX, Y: y}
			f.requireNoError(f.PerformGesture(t.Context(), f.id, devices.Gesture{Kind: devices.Swipe, Start: startPoint, End: endPoint, Duration: 200 * time.Millisecond}))
			f.assertEvaluatesTo(`new Promise(requestAnimationFrame).then(() => swipes.splice(0).join() + " at " + location.pathname)`,
				fmt.Sprintf("%g>%g>%g at /second", swipe.fromX, swipe.toX, swipe.toX))
		}
	}
}
