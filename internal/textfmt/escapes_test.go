package textfmt

import (
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func FuzzEscapes(f *testing.F) {
	f.Add("\x1b[31mred\x1b]8;;link\x1b\\text\x1b")
	f.Fuzz(func(t *testing.T, text string) {
		got := StripEscapes(text)
		if strings.Contains(got, escape) || len(got) > len(text) {
			t.Errorf("StripEscapes(%q) = %q, expected no escape character and no added bytes", text, got)
		}
	})
}

func TestEscapeControlCharactersLeavesNoControlCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		got := EscapeControlCharacters(rapid.String().Draw(t, "before") + "\x1b]0;title\a\r\u009b\u202e" + "é\n")
		if strings.ContainsFunc(got, func(r rune) bool { return r == '\u202e' || unicode.IsControl(r) && r != '\n' && r != '\t' }) ||
			!strings.HasSuffix(got, "é\n") {
			t.Fatalf("EscapeControlCharacters() = %q, expected no control character and an unchanged suffix", got)
		}
	})
}

func TestStripEscapesRemovesOnlySequences(t *testing.T) {
	sequences := rapid.SampledFrom([]string{
		"\x1b[0m", "\x1b[38;5;196m", "\x1b[?25l", "\x1b[2K", "\x1b(B", "\x1b7", "\x1b]0;title\a", "\x1b]8;;http://localhost/\x1b\\",
	})
	rapid.Check(t, func(t *rapid.T) {
		var input, expected string
		for _, text := range rapid.SliceOf(rapid.String()).Draw(t, "texts") {
			text = strings.ReplaceAll(text, escape, "")
			input += text + sequences.Draw(t, "sequence")
			expected += text
		}
		got := StripEscapes(input)
		if got != expected {
			t.Fatalf("StripEscapes(%q) = %q, expected %q", input, got, expected)
		}
	})
}

func TestStripEscapesPreservesTextAfterUnterminatedSequence(t *testing.T) {
	for input, expected := range map[string]string{"a\x1b": "a", "a\x1b[3": "a", "\x1b]Error: boom": "Error: boom", "\x1bé": "é", "\x1b[1\nnext": "\nnext"} {
		got := StripEscapes(input)
		if got != expected {
			t.Errorf("StripEscapes(%q) = %q, expected %q", input, got, expected)
		}
	}
}
