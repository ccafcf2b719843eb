package fakexcode

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode"
)

// deliverInput passes idb's plain taps, text and editing keys to the apps that run on a test/phone.
func (s *Simulator) deliverInput(subcommand string, args []string) {
	var events []map[string]any
	switch {
	case subcommand == "tap" && len(args) == 2:
		x, _ := strconv.Atoi(args[0]) // idb takes only integers
		y, _ := strconv.Atoi(args[1])
		events = []map[string]any{{"touch": "down", "x": x, "y": y}, {"touch": "up", "x": x, "y": y}}
	case subcommand == "text":
		for _, character := range args[len(args)-1] {
			if s.xcode.options.DropsShift {
				character = removeShift(character)
			}
			events = append(events, map[string]any{"character": string(character)})
		}
	case subcommand == "key-sequence":
		for _, usage := range args {
			events = append(events, map[string]any{"key": map[string]string{"40": "ENTER", "42": "DEL"}[usage]})
		}
	}
	for _, a := range s.apps {
		if a.process != nil && a.port != 0 && s.xcode.options.Phone && events != nil {
			_ = json.NewEncoder(a.process.stdin).Encode(map[string]any{"do": "input", "events": events}) // fails if the app has exited
		}
	}
}

// removeShift returns what a US keyboard's key for character types without Shift.
func removeShift(character rune) rune {
	const shifted, unshifted = `~!@#$%^&*()_+{}|:"<>?`, "`1234567890-=[]\\;',./"
	if index := strings.IndexRune(shifted, character); index >= 0 {
		return rune(unshifted[index])
	}
	return unicode.ToLower(character)
}
