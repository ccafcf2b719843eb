package redact

import "strings"

// maxDepth bounds the stack of open brackets in text, where they need not be balanced.
const maxDepth = 64

// textScanner finds named values in free text: prose, queries, XML, and JSON or JavaScript
// literals, which may be truncated or nested in strings. It does not track whether it is inside
// a string, so an unbalanced quote cannot make it miss a name.
type textScanner struct {
	text    string
	policy  *policy
	secrets []span
	allowed []span

	stack []container // the first element is the text itself
	// nextContainer describes the container that opens at nextIndex.
	nextContainer container
	nextIndex     int
}

func scanText(text string, p *policy) (secrets, allowed []span) {
	var stack [4]container
	s := textScanner{text: text, policy: p, stack: stack[:1], nextIndex: -1}
	for index := 0; index < len(text); {
		b := text[index]
		switch {
		case isWordByte(b):
			index = s.scanWord(index)
		case b == '[' && getPlaceholderLength(text[index:]) > 0:
			index += getPlaceholderLength(text[index:])
		case b == '{' || b == '[':
			index = s.openContainer(index)
		case b == ',' && s.getParent().isArray:
			index = s.scanItem(index + 1)
		case b == '}' || b == ']' || len(s.stack) == 1 && (b == '\n' || b == '>'):
			s.closeContainer()
			index++
		default:
			index++
		}
	}
	for range len(s.stack) {
		s.closeContainer()
	}
	return s.secrets, s.allowed
}

// isInSecretName reports whether the name around index may select a rule. Most occurrences of
// "key" or "pin" do not, and their text is not scanned.
func isInSecretName(text string, index int) bool {
	start, end := index, index
	for start > max(0, index-maxNameLength) && isNameByte(text[start-1]) {
		start--
	}
	for end < min(len(text), index+maxNameLength) && isNameByte(text[end]) {
		end++
	}
	s := textScanner{text: text}
	name := text[start:end]
	return name == "code" || strings.HasPrefix(text[end:], "=") && queryNames.contains(name) || s.getNameRule(start, end) != ruleNone
}

func isNameByte(b byte) bool { return isWordByte(b) || b == '_' || b == '-' || b == '.' }

func (s *textScanner) getParent() *container { return &s.stack[len(s.stack)-1] }

func (s *textScanner) openContainer(index int) (resumeIndex int) {
	child := container{}
	if index == s.nextIndex {
		child = s.nextContainer
	}
	child.isArray, child.isItem = s.text[index] == '[', s.getParent().isArray
	if len(s.stack) == maxDepth {
		s.closeContainer()
	}
	s.stack = append(s.stack, child)
	if child.isArray {
		return s.scanItem(index + 1)
	}
	return index + 1
}

func (s *textScanner) closeContainer() {
	current := s.getParent()
	s.addScalar(current.getPairRule(s.policy), current.pairValue)
	*current = container{}
	s.stack = s.stack[:max(1, len(s.stack)-1)]
}

// addScalar records the span of value if r matches it.
func (s *textScanner) addScalar(r rule, value scalar) (isSecret bool) {
	if r == ruleAllowed {
		s.allowed = append(s.allowed, value.span)
	}
	isSecret = r.matches(value.value)
	if isSecret {
		value.span.start += getSchemeLength(value.value)
		s.secrets = append(s.secrets, value.span)
	}
	return isSecret
}

// scanItem reads the array element at index, and returns where scanning continues.
func (s *textScanner) scanItem(index int) (resumeIndex int) {
	for index < len(s.text) && strings.IndexByte(" \t\r\n", s.text[index]) >= 0 {
		index++
	}
	parent := s.getParent()
	item, isQuoted := readQuoted(s.text, index)
	if !isQuoted {
		end := index
		for end < len(s.text) && isDigit(s.text[end]) {
			end++
		}
		if end < len(s.text) && strings.IndexByte(",] \n", s.text[end]) >= 0 {
			item = newScalar(s.text, index, end)
		}
	}
	parent.addItem(item)
	if s.addScalar(parent.getItemRule(), item) {
		return item.span.end
	}
	s.nextContainer, s.nextIndex = container{name: parent.name, rule: parent.rule}, index
	return index
}

// scanWord reads the word at start and, if it is a name, its value. It returns where scanning continues.
func (s *textScanner) scanWord(start int) (resumeIndex int) {
	text, end := s.text, start
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	kind, valueStart := readSeparator(text, start, end)
	if kind == noSeparator || text[end-1] == '.' {
		return end
	}
	if kind == spaceSeparator {
		return s.scanUnassigned(start, end, valueStart)
	}
	name := text[start:end]
	parent := s.getParent()
	nameRule := s.getNameRule(start, end)
	if nameRule == ruleNone && kind == equalsSeparator && queryNames.contains(name) && valueStart == end+1 && (start == 0 || strings.IndexByte("?&#", text[start-1]) >= 0) {
		nameRule = ruleRandom
	}
	r := parent.getMemberRule(name, nameRule)
	if kind != tagSeparator && opensContainer(text[valueStart:]) {
		s.nextContainer, s.nextIndex = container{name: name, rule: r}, valueStart
		return valueStart
	}
	if r == ruleNone && !isPairMember(name) {
		return end
	}
	value := readValue(text, valueStart, kind, r)
	if s.addScalar(r, value) {
		return value.span.end
	}
	if isPairMember(name) && !parent.isArray {
		parent.addMember(name, value, s.policy)
	}
	return end
}

// getNameRule includes the preceding word, for "API key", "page token", "token received" and card[number].
func (s *textScanner) getNameRule(start, end int) rule {
	name := s.text[start:end]
	nameRule := s.policy.getRule(name)
	if start < 2 || s.text[start-1] != ' ' && s.text[start-1] != '[' || !isWordByte(s.text[start-2]) || nameRule == ruleNotWords || nameRule == ruleAllowed {
		return nameRule
	}
	previousWordStart := start - 1
	for previousWordStart > 0 && isWordByte(s.text[previousWordStart-1]) {
		previousWordStart--
	}
	if nameRule == ruleNone && statusWords.contains(name) && s.text[start-1] == ' ' && name != "number" {
		previousRule := s.policy.getRule(s.text[previousWordStart : start-1])
		if previousRule == ruleToken || previousRule == ruleCredential {
			return ruleLongRandom
		}
	}
	combinedRule := s.policy.getRule(s.text[previousWordStart:end])
	if nameRule != ruleKeyMaterial {
		return combinedRule
	}
	return nameRule
}

func opensContainer(text string) bool {
	return text != "" && (text[0] == '{' || text[0] == '[') && getPlaceholderLength(text) == 0
}

// scanUnassigned handles a name followed by a space, as console.log("token", token) prints it.
// That is usually prose, so the value must resemble a secret.
func (s *textScanner) scanUnassigned(start, end, valueStart int) (resumeIndex int) {
	if opensContainer(s.text[valueStart:]) {
		s.nextContainer, s.nextIndex = container{name: s.text[start:end], rule: s.getNameRule(start, end)}, valueStart
		return end
	}
	value, isQuoted := readQuoted(s.text, valueStart)
	if !isQuoted {
		value = newScalar(s.text, valueStart, findWordEnd(s.text, valueStart, false))
		value = newScalar(s.text, valueStart, valueStart+len(strings.TrimRight(value.value, ".:")))
	}
	const minCodeLength = 4
	word := value.value
	isOnlyArgument := start == 0 && value.span.end == len(s.text) && isLower(s.text[0]) ||
		isQuoted && start > 1 && s.text[start-2] == '(' && isLower(s.text[start])
	if len(word) < minCodeLength || word[0] == '(' || !isOnlyArgument && countDigits(word[:min(len(word), maxClassifiedLength)]) == 0 && !isRandom(word) {
		return end
	}
	isAssignment := strings.Contains(strings.TrimRight(word, "="), "=")
	if s.getNameRule(start, end).matchesUnassigned(word, isOnlyArgument) && !isAssignment && s.addScalar(ruleAlways, value) {
		return value.span.end
	}
	return end
}

// matchesUnassigned reports whether word, which follows a name after a space, resembles a secret.
func (r rule) matchesUnassigned(word string, isOnlyArgument bool) bool {
	switch r {
	case rulePassword:
		return isAlphanumericMix(word) || isRandom(word) || isOnlyArgument && !isEnglishWord(word)
	case ruleCredential, ruleToken, ruleAuthorization, ruleAlways:
		return isAlphanumericMix(word) && ruleToken.matches(word) && !versionOrScalePattern().MatchString(word) || isRandom(word)
	case ruleCode:
		return countDigits(word) == len(word)
	case ruleCardNumber:
		return r.matches(word)
	default:
		return false
	}
}

// isEnglishWord recognizes the words that follow "password" in a message.
func isEnglishWord(word string) bool {
	word = strings.TrimRight(word, ".!?")
	for _, suffix := range []string{"ed", "ing", "ion", "ions", "ity", "ment", "ments", "ly", "able", "ful", "or", "ess"} {
		if strings.HasSuffix(word, suffix) {
			return true
		}
	}
	const minPasswordLength = 8
	return len(word) < minPasswordLength || isVocabulary(word) || isEnumeration(word)
}
