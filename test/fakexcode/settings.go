package fakexcode

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
)

// Settings returns the options of "simctl ui", the location, the orientation, and the last launch's arguments.
func (s *Simulator) Settings() map[string]string {
	defer s.xcode.lock()()
	return maps.Clone(s.settings)
}

func (s *Simulator) runSettingsCommand(subcommand string, args []string) response {
	switch command := subcommand + " " + args[0]; {
	case subcommand == "ui" && len(args) == 1 && s.settings[args[0]] != "":
		return newSuccess(s.settings[args[0]] + "\n")
	case command == "ui appearance" && slices.Contains([]string{"light", "dark"}, args[1]), command == "ui content_size":
		s.settings[args[0]] = args[1]
	case command == "location set":
		s.settings["location"] = args[1]
	case command == "location clear":
		delete(s.settings, "location")
	case command == "keychain reset", subcommand == "addmedia":
		s.actions = append(s.actions, command)
	case subcommand == "push":
		data, err := os.ReadFile(args[1])
		var payload struct{ APS map[string]any }
		if err != nil || json.Unmarshal(data, &payload) != nil || payload.APS == nil {
			return newFailure(22, "Invalid push notification: Notification payload is missing the aps key")
		}
		s.actions = append(s.actions, command+" "+string(data))
	default:
		return s.xcode.rejectUnknownCommand(append([]string{subcommand}, args...))
	}
	return newSuccess("")
}

// formatArray returns what "defaults read" prints for an array of strings.
func formatArray(items []string) string {
	return "(\n    \"" + strings.Join(items, "\",\n    \"") + "\"\n)"
}
