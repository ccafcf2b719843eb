package redact

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// maxHistoryLength bounds each history, because every entry is searched for in every text.
const maxHistoryLength = 32

// history stores the most recent literals, in memory only.
type history struct {
	masker atomic.Pointer[Masker]

	mu      sync.Mutex // guards entries
	entries []historyEntry
}

type historyEntry struct {
	Literal
	// isObserved is set for a field's content, which the next keystroke may extend.
	isObserved bool
	// isPartial is set for an observed prefix of another entry, which lasts until the next entry.
	isPartial bool
}

func (h *history) add(entry historyEntry) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.entries) > 0 && h.entries[len(h.entries)-1] == entry {
		return
	}
	h.entries = slices.DeleteFunc(h.entries, func(existing historyEntry) bool {
		if existing.Value == entry.Value && !existing.isObserved {
			entry.isObserved = false
		}
		return existing.isPartial || existing.Value == entry.Value || existing.isObserved && strings.HasPrefix(entry.Value, existing.Value)
	})
	entry.isPartial = entry.isObserved && slices.ContainsFunc(h.entries, func(existing historyEntry) bool { return strings.HasPrefix(existing.Value, entry.Value) })
	h.entries = append(h.entries, entry)
	h.entries = h.entries[max(0, len(h.entries)-maxHistoryLength):]
	literals := make([]Literal, len(h.entries))
	for index, e := range h.entries {
		literals[index] = e.Literal
	}
	h.masker.Store(NewMasker(literals...))
}

// AddTypedText records text that rnws is about to type. Text for a secure field is redacted
// everywhere from now on. Other text is masked only by MaskTypedText.
func (r *Redactor) AddTypedText(text string, isSecure bool) {
	if isSecure {
		r.secureTexts.add(historyEntry{Literal: Literal{text, TypedText, true}})
	} else if utf8.RuneCountInString(strings.TrimSpace(text)) >= minWordLength {
		r.ordinaryText.add(historyEntry{Literal: Literal{text, TypedText, false}})
	}
}

// ObserveSecureField redacts the current content of a secure field everywhere, including text that rnws did not type.
func (r *Redactor) ObserveSecureField(content string) {
	r.secureTexts.add(historyEntry{Literal: Literal{content, TypedText, true}, isObserved: true})
}

// MaskTypedText masks the text recently typed into ordinary fields. It is for the records of calls.
func (r *Redactor) MaskTypedText(text string) string { return r.ordinaryText.masker.Load().Text(text) }

// AddParameters redacts the flow parameters that are secrets by name everywhere from now on.
// It returns a Masker that replaces every parameter with ${NAME}, for the flow's own results.
func (r *Redactor) AddParameters(values map[string]string) *Masker {
	var literals []Literal
	for name, value := range values {
		literals = append(literals, Literal{Value: value, Placeholder: "${" + name + "}"})
		if r.policy.Load().getRule(name).matches(value) {
			r.secureTexts.add(historyEntry{Literal: Literal{value, Mask, true}})
		}
	}
	slices.SortFunc(literals, func(a, b Literal) int { return strings.Compare(a.Placeholder, b.Placeholder) })
	return NewMasker(literals...)
}
