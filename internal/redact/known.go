package redact

// KnownCount returns a counter that increases whenever the vault stores a value that is searched for in all text.
func KnownCount() int64 {
	secrets.mu.RLock()
	defer secrets.mu.RUnlock()
	return secrets.searchableCount
}

// ReplaceKnown updates a stored event's text and data with the secrets that requests have
// revealed since. It applies no other rule, so it is independent of configuration.
func ReplaceKnown(text, data string) (redactedText, redactedData string) {
	p := pass{isKnownOnly: true}
	return p.redactText(text), p.redactJSON(data, jsonScope{isSchema: true})
}
