// Package redact removes secrets from data that is about to be stored or returned. It
// recognizes a secret by its format, by the name that it is assigned to, or by its value if
// a request or a secure field has contained it. Code that compares or matches values must
// use the originals.
package redact

import (
	"strings"
	"sync/atomic"
)

// Placeholders for removed values. A secret from a request has a handle instead.
const (
	Mask      = "[redacted]"
	TypedText = "[typed text]"
)

// Redactor applies one project's configuration and typed text. It is safe for concurrent
// use. The zero value and a nil pointer apply the built-in rules only.
type Redactor struct {
	policy       atomic.Pointer[policy]
	secureTexts  history
	ordinaryText history
}

// Configure replaces the project's additional secret names and allowed names.
func (r *Redactor) Configure(secretNames, allowedNames []string) {
	r.policy.Store(newPolicy(secretNames, allowedNames))
}

// Text replaces each secret in text with its handle or a placeholder. It is idempotent.
func (r *Redactor) Text(text string) string { return r.newPass().redactText(text) }

// Text redacts text that belongs to no project.
func Text(text string) string { return pass{}.redactText(text) }

// pass is the configuration of one redaction.
type pass struct {
	policy *policy
	secure *Masker
	// origin, if set, stores each secret in the vault for Origin.Restore.
	origin Origin
	// isKnownOnly limits the pass to the values in the vault.
	isKnownOnly bool
}

func (r *Redactor) newPass() pass {
	if r == nil {
		return pass{}
	}
	return pass{policy: r.policy.Load(), secure: r.secureTexts.masker.Load()}
}

func (p pass) redactText(text string) string {
	return replaceSpans(text, p.findSecrets(text), p.getReplacement)
}

func (p pass) findSecrets(text string) []span {
	spans := p.secure.findSpans(text)
	spans = secrets.appendKnownSpans(spans, text)
	if p.isKnownOnly {
		return spans
	}
	keywords := findKeywords(text)
	var allowedSpans []span
	if keywords.has(secretNameBit) || p.policy != nil {
		var namedSpans []span
		namedSpans, allowedSpans = scanText(text, p.policy)
		spans = append(spans, namedSpans...)
	}
	formatSpans := appendAddressSpans(findFormatSpans(text, keywords), text)
	return append(spans, excludeSpans(formatSpans, allowedSpans)...)
}

// getReplacement returns the text for a secret. placeholder is empty unless a Masker found it.
func (p pass) getReplacement(secret, placeholder string) string {
	switch {
	case p.origin != "":
		return p.origin.store(secret)
	case placeholder != "":
		return placeholder
	default:
		return secrets.getHandleOrMask(secret)
	}
}

// mayContainSecret is a fast check that returns false only if text needs no redaction.
func (p pass) mayContainSecret(text string) bool {
	if p.isKnownOnly {
		return secrets.mayContainSecret(text)
	}
	return p.policy != nil || p.secure != nil || findKeywords(text) != 0 ||
		strings.Contains(text, "@") || strings.Contains(text, "%40") || secrets.mayContainSecret(text)
}
