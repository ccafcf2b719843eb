package redact

import "strings"

// These sets contain names whose meaning depends on the enclosing object.
var (
	// messageContainers map field names to labels or messages, as in errors: {password: "Required"}.
	messageContainers = newWordSet(`errors labels placeholders hints messages strings translation translations validation warnings`)
	// secretContainers map arbitrary names to secrets.
	secretContainers = newWordSet(`secrets passwords keys cookies credentials`)
	// publicMembers describe a secret's owner or scope.
	publicMembers = newWordSet(`id uid name username user login type kind address url uri host domain path region version scope email`)
	// valueMembers wrap a value, as in password: {value: "…"}.
	valueMembers = newWordSet(`value current raw defaultvalue phrase`)
	// pairNameMembers name the member "value" of the same object.
	pairNameMembers = newWordSet(`name key field header label path param`)
)

// container is an open object or array. The text and JSON scanners use it to select rules.
type container struct {
	name    string // name of the member whose value is this container
	rule    rule   // the rule for name
	isArray bool
	isItem  bool // the container is an element of an array

	itemCount int
	pairName  string
	pairValue scalar
}

// scalar is a string without its quotes, or a number, and its position in the input.
type scalar struct {
	value string
	span  span
}

// getMemberRule returns the rule for a member, given the rule of its name alone.
func (c *container) getMemberRule(name string, nameRule rule) rule {
	switch {
	case nameRule == ruleAllowed || nameRule == ruleAlways:
		return nameRule
	case nameRule != ruleNone:
		if hasLastWord(c.name, messageContainers) {
			return ruleNotWords
		}
		return nameRule
	case c.rule == ruleNone || c.rule == ruleRandom && !strings.EqualFold(name, "value"):
		return getAmbiguousMemberRule(name)
	case valueMembers.contains(name) || c.rule == ruleCardNumber && strings.EqualFold(name, "number"):
		return c.rule
	case c.rule != ruleAllowed && hasLastWord(c.name, secretContainers) && !hasLastWord(name, publicMembers):
		return ruleNotWords
	default:
		return ruleNone
	}
}

// getAmbiguousMemberRule returns the rule for names that are only sometimes secret, such as an OAuth response's code.
func getAmbiguousMemberRule(name string) rule {
	if name == "code" {
		return ruleLongRandom
	}
	return ruleNone
}

// getItemRule returns the rule for an array's elements.
func (c *container) getItemRule() rule {
	if c.rule == rulePhrase {
		return ruleAlways
	}
	return c.rule
}

// addItem records an array's element, for the form [name, value].
func (c *container) addItem(item scalar) {
	if c.itemCount == 0 {
		c.pairName = item.value
	} else {
		c.pairValue = item
	}
	c.itemCount++
}

// isPairMember reports whether addMember uses a member with this name.
func isPairMember(name string) bool {
	return len(name) <= len("header") && (strings.EqualFold(name, "value") || pairNameMembers.contains(name))
}

// addMember records an object's member, for the form {name, value} in any order.
func (c *container) addMember(name string, member scalar, p *policy) {
	if strings.EqualFold(name, "value") {
		c.pairValue = member
	} else if p.getRule(member.value) != ruleNone {
		c.pairName = member.value
	}
}

// getPairRule returns the rule for pairValue, once the container is complete.
func (c *container) getPairRule(p *policy) rule {
	if c.pairName == "" || c.pairValue.value == "" || len(c.pairName) > maxNameLength || c.isArray && c.itemCount != 2 {
		return ruleNone
	}
	r := p.getRule(c.pairName)
	switch {
	case r == ruleNone || r == ruleAllowed:
		return r
	case NormalizeName(c.pairName) == NormalizeName(c.pairValue.value): // a picker option has equal name and value
		return ruleNone
	case c.isArray && !c.isItem: // outside an array, the pair is more likely a list of two names
		return ruleNotWords
	default:
		return r
	}
}
