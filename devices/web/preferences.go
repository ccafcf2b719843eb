package web

import (
	"encoding/json"
	"path/filepath"

	"rnws/locks"
)

func getDownloadDirectory(profileDir string) string { return filepath.Join(profileDir, "Downloads") }

// writePreferences disables the password manager and autofill, which would store what is typed into the app's forms.
// It also makes Chromium save the app's downloads inside the profile, not in the user's own download directory:
// Browser.setDownloadBehavior would end with its CDP session.
func writePreferences(profileDir string) error {
	path := filepath.Join(profileDir, "Default", "Preferences")
	preferences, err := locks.ReadRecord[map[string]json.RawMessage](path)
	if err != nil || preferences == nil {
		preferences = map[string]json.RawMessage{} // Chromium also discards a file that it cannot parse
	}
	preferences["credentials_enable_service"] = json.RawMessage(`false`)
	preferences["autofill"] = json.RawMessage(`{"profile_enabled": false, "credit_card_enabled": false}`)
	preferences["download"], err = json.Marshal(map[string]any{"default_directory": getDownloadDirectory(profileDir), "prompt_for_download": false})
	if err != nil {
		return err
	}
	return locks.WriteRecord(path, preferences)
}
