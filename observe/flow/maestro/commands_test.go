package maestro

import (
	"fmt"
	"strings"
	"testing"
)

func TestLaunchArgumentsKeepTheirTypes(t *testing.T) {
	bundle := writeAndLoad(t, t.TempDir(), "a.yaml", testHeader+"- launchApp: {arguments: {a: true, b: 3, c: 1.5, d: '4', e: '${E}'}}")
	var types []string
	for _, argument := range bundle.Steps[0].Arguments {
		types = append(types, fmt.Sprintf("%T", argument.Value))
	}
	actual := fmt.Sprint(types, bundle.ListParameters(), bundle.Problems)
	const expected = "[bool int float64 string string] [{E true}] []"
	if actual != expected {
		t.Errorf("argument types, parameters and problems = %s, expected %s", actual, expected)
	}
}

func TestConditionalAndBuiltinNamesAreNotRequired(t *testing.T) {
	bundle := writeAndLoad(t, t.TempDir(), "a.yaml", testHeader+`
- runFlow: {when: {true: "${FLAG}"}, commands: [inputText: "${INSIDE}"]}
- extractTextWithAI: the code
- inputText: ${MAESTRO_FILENAME} ${MAESTRO_SHARD_INDEX} ${aiOutput} ${OUTSIDE}`)
	actual := fmt.Sprint(bundle.ListParameters(), bundle.Problems)
	const expected = "[{FLAG false} {INSIDE false} {OUTSIDE true}] []"
	if actual != expected {
		t.Errorf("parameters and problems = %s, expected %s", actual, expected)
	}
}

func TestAssetsArePartOfTheHash(t *testing.T) {
	hashes := map[string]bool{}
	for _, contents := range [][2]string{{"1", "1"}, {"1", "1"}, {"2", "1"}, {"1", "2"}} {
		bundle := writeAndLoad(t, t.TempDir(), "a.yaml", testHeader+"- addMedia: [photo.jpg]\n- assertScreenshot: home", "photo.jpg", contents[0], "home.png", contents[1])
		hashes[bundle.Hash()] = true
	}
	if len(hashes) != 3 {
		t.Errorf("expected 3 distinct hashes, got %d", len(hashes))
	}
}

func TestBacktrackingTimeoutIsReported(t *testing.T) {
	compiledPattern, err := compilePattern(`(?=a)(a+)+`)
	if err != nil {
		t.Fatal(err)
	}
	if compiledPattern.matchesAny(strings.Repeat("a", 60)+"b") || (&Matcher{text: compiledPattern}).Err() == nil {
		t.Error("expected no match and a timeout error from Matcher.Err")
	}
}

func TestOtherAppIDIsSetOnlyForDifferentLiteral(t *testing.T) {
	var ids []string
	for _, step := range writeAndLoad(t, t.TempDir(), "a.yaml", testHeader+"- stopApp\n- stopApp: com.example\n- stopApp: ${ID}\n- stopApp: com.other").Steps {
		ids = append(ids, step.OtherAppID)
	}
	actual := strings.Join(ids, ",")
	const expected = ",,,com.other"
	if actual != expected {
		t.Errorf("app IDs of the steps = %q, expected %q", actual, expected)
	}
}

func TestHeaderExpressionDoesNotRedirectClearState(t *testing.T) {
	steps := writeAndLoad(t, t.TempDir(), "a.yaml", "appId: ${APP_ID}\n---\n- clearState: com.other\n- launchApp: com.example").Steps
	if steps[0].OtherAppID != "com.other" || steps[1].OtherAppID != "" {
		t.Errorf("app IDs of the steps = %q and %q, expected com.other and none", steps[0].OtherAppID, steps[1].OtherAppID)
	}
}

func TestKeyNamesRoundTrip(t *testing.T) {
	for _, name := range []string{"backspace", "tab", "volume up", "remote dpad up", "tv input hdmi 1"} {
		if ParseKey(name) == "" || GetKeyName(ParseKey(name)) != name {
			t.Errorf("GetKeyName(ParseKey(%q)) = %q, expected the same name", name, GetKeyName(ParseKey(name)))
		}
	}
}
