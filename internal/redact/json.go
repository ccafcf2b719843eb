package redact

import (
	"encoding/json"
	"strings"
)

// JSON redacts an app's value. The result is valid JSON with the same structure.
func (r *Redactor) JSON(value json.RawMessage) json.RawMessage { return r.JSONAt(nil, value) }

// JSONAt redacts value as it would be redacted below the keys in path.
func (r *Redactor) JSONAt(path []string, value json.RawMessage) json.RawMessage {
	p := r.newPass()
	var parent container
	for _, key := range path {
		if countDigits(key) == len(key) && parent.rule != ruleNone { // the key is an array index
			parent.rule = parent.getItemRule()
		} else {
			parent = container{name: key, rule: parent.getMemberRule(key, p.policy.getRule(key))}
		}
	}
	return p.redactRawJSON(value, jsonScope{name: parent.name, rule: parent.rule})
}

// Record redacts a document whose keys are rnws's own, such as an event's data. Those keys
// are never secret names, and the values of structuralFields are never changed.
func (r *Redactor) Record(data json.RawMessage) json.RawMessage {
	return r.newPass().redactRawJSON(data, jsonScope{isSchema: true})
}

// structuralFields are the identifiers and enumerations that readers of a record depend on.
var structuralFields = newWordSet(`key via method state rule operation session front artifacts do way gesture outcome kind type platform device`)

// nestedStructuralFields are structural at any depth.
var nestedStructuralFields = newWordSet(`role omitted component`)

// appValueField is the one member of a record that contains the app's own keys.
const appValueField = "params"

// jsonScope describes the position of a value in its document.
type jsonScope struct {
	name         string
	rule         rule
	depth        int
	isItem       bool
	isSchema     bool
	isStructural bool
}

func (p pass) redactRawJSON(raw json.RawMessage, scope jsonScope) json.RawMessage {
	text := string(raw)
	redacted := p.redactJSON(text, scope)
	if redacted != text {
		return json.RawMessage(redacted)
	}
	return raw
}

func (p pass) redactJSON(text string, scope jsonScope) string {
	// An escape may hide a known value from the fast check.
	if text == "" || scope.rule == ruleNone && !p.mayContainSecret(text) && !strings.Contains(text, `\u00`) {
		return text
	}
	if !json.Valid([]byte(text)) {
		return `"` + Mask + `"`
	}
	s := jsonScanner{pass: p, text: text}
	s.scanValue(scope)
	return replaceSpans(text, s.edits, usePlaceholder)
}

// redactScalar redacts the complete value of a name that has the rule r.
func (p pass) redactScalar(r rule, value string) string {
	switch {
	case r == ruleAllowed:
		return replaceSpans(value, secrets.appendKnownSpans(p.secure.findSpans(value), value), p.getReplacement)
	case r.matches(value):
		schemeLength := getSchemeLength(value)
		return value[:schemeLength] + p.getReplacement(value[schemeLength:], p.secure.matchValue(value))
	default:
		return p.redactText(value)
	}
}

// jsonScanner reads valid JSON, and collects replacements for its scalars.
type jsonScanner struct {
	pass
	text  string
	index int
	edits []span
}

// skipDelimiters advances to the next value or closing bracket, and returns its first byte.
func (s *jsonScanner) skipDelimiters() byte {
	s.index = skipBytes(s.text, s.index, " \t\r\n,:")
	return s.text[s.index]
}

// scanValue returns the value if it is a scalar.
func (s *jsonScanner) scanValue(scope jsonScope) scalar {
	firstByte := s.skipDelimiters()
	if firstByte == '{' || firstByte == '[' {
		s.scanContainer(scope, firstByte == '[')
		return scalar{}
	}
	value := s.readScalar()
	s.addEdit(value, scope)
	return value
}

// readScalar returns the decoded value, with a span that includes its quotes.
func (s *jsonScanner) readScalar() scalar {
	start := s.index
	value, isString := readQuoted(s.text, start)
	if !isString {
		s.index = skipBytes(s.text, start, digits+"+-.Eaeflnrstu")
		return newScalar(s.text, start, s.index)
	}
	s.index = value.span.end + 1
	decoded := value.value
	if strings.Contains(decoded, `\`) {
		decoded = unquoteJSON(s.text[start:s.index])
	}
	return scalar{decoded, span{start: start, end: s.index}}
}

func (s *jsonScanner) addEdit(value scalar, scope jsonScope) {
	isString := s.text[value.span.start] == '"'
	if scope.isStructural || !isString && (scope.isSchema || isLower(value.value[0])) {
		return
	}
	redacted := ""
	if !scope.isSchema {
		redacted = s.secure.matchValue(value.value)
	}
	if redacted == "" && (isString || scope.rule != ruleNone) {
		redacted = s.redactScalar(scope.rule, value.value)
	}
	if redacted != "" && redacted != value.value {
		s.edits = append(s.edits, span{value.span.start, value.span.end, quoteJSON(redacted)})
	}
}

func (s *jsonScanner) scanContainer(scope jsonScope, isArray bool) {
	parent := container{name: scope.name, rule: scope.rule, isArray: isArray, isItem: scope.isItem}
	firstEdit := len(s.edits)
	for s.index++; s.skipDelimiters() != '}' && s.text[s.index] != ']'; {
		child := scope
		child.depth, child.isItem = scope.depth+1, isArray
		if isArray {
			child.rule = parent.getItemRule()
			parent.addItem(s.scanValue(child))
			continue
		}
		key := s.readScalar()
		child.name = key.value
		if scope.isSchema {
			child.isSchema = key.value != appValueField
			child.isStructural = scope.depth == 0 && structuralFields.contains(key.value) || nestedStructuralFields.contains(key.value)
			s.scanValue(child)
			continue
		}
		s.addEdit(key, jsonScope{isSchema: true})
		if !s.isKnownOnly {
			child.rule = parent.getMemberRule(key.value, s.policy.getRule(key.value))
		}
		value := s.scanValue(child)
		if isPairMember(key.value) {
			parent.addMember(key.value, value, s.policy)
		}
	}
	s.index++
	s.applyPairRule(&parent, scope, firstEdit)
}

// applyPairRule redacts the value of a name/value pair again, now that its name is known.
func (s *jsonScanner) applyPairRule(pair *container, scope jsonScope, firstEdit int) {
	scope.rule = pair.getPairRule(s.policy)
	if scope.rule == ruleNone || s.isKnownOnly || scope.isSchema && scope.rule != ruleAllowed ||
		scope.rule != ruleAllowed && !scope.rule.matches(pair.pairValue.value) {
		return
	}
	for index := firstEdit; index < len(s.edits); index++ {
		if s.edits[index].start == pair.pairValue.span.start {
			s.edits = append(s.edits[:index], s.edits[index+1:]...)
			break
		}
	}
	s.addEdit(pair.pairValue, scope)
}

func unquoteJSON(literal string) (text string) {
	_ = json.Unmarshal([]byte(literal), &text) // the document is valid
	return text
}

func quoteJSON(text string) string {
	var literal strings.Builder
	encoder := json.NewEncoder(&literal)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string can be encoded
	return strings.TrimSuffix(literal.String(), "\n")
}
