package tail

import "testing"

func TestProgressBarsAreMarked(t *testing.T) {
	for raw, expected := range map[string]bool{
		"Android node_modules/expo-router/entry.js \x1b[32m▓▓▓▓\x1b[39m░░░░░░░░░░░░ 25.0% ( 5/10)": true,
		" BUNDLE  ./index.js ░░░░░░░░░░░░░░░░ 0% (0/1)":                                            true,
		"Progress: resolved 41, reused 41, downloaded 0, added 0\r":                                true,
		"../..   | Progress: resolved 1, reused 0, downloaded 0, added 0":                          true,
		"\r[##--------] 2/10\r[####------] 4/10":                                                   true,
		"<=========----> 75% EXECUTING [1m 23s]":                                                   true,
		"..........10%..........20%...":                                                            true,
		"[=========                              ] 25% Downloading":                                true,

		"Progress: resolved 85, reused 85, downloaded 0, added 85, done": false,
		" BUNDLE  ./index.js":                        false,
		"Android Bundled 412ms index.js (9 modules)": false,
		"[2/4] Fetching packages...":                 false,
		"+ react 19.1.0":                             false,
		"index.js ░░░░░░░░░░░░░░░░ 0% (0/1)Error: x": false,
		"<-------------> 0% WAITING [1s]e: failed":   false,
		"+++":                                false,
		"----------":                         false,
		"> Task :app:preBuild":               false,
		"error: the disk is at 100% (/data)": false,
	} {
		if lines := parseLine([]byte(raw)); len(lines) != 1 || lines[0].IsProgressBar != expected {
			t.Errorf("parseLine(%q) = %+v, expected one line with IsProgressBar = %t", raw, lines, expected)
		}
	}
}

func TestTextThatOverwritesProgressBarIsRetained(t *testing.T) {
	lines := parseLine([]byte("\r[##--------] 2/10\r[####------] 4/10\r\x1b[2Kerror Network failure"))
	if expected := (Line{Text: "error Network failure"}); len(lines) != 1 || lines[0] != expected {
		t.Errorf("parseLine() = %+v, expected %+v", lines, expected)
	}
}
