package appid

import (
	"slices"
	"strings"

	"rnws/internal/lazy"
)

// dynamicValue is the placeholder for a value that is an expression instead of a string literal.
const dynamicValue = "\x00"

// gradleBlock is a brace-delimited block of a Groovy or Kotlin Gradle script. Blocks with the same name are merged, as
// in Gradle.
type gradleBlock struct {
	children       []*gradleBlock
	childrenByName map[string]*gradleBlock
	settings       map[string][]string // maps a first token to the remaining tokens of the last statement that starts with it
	stringLiterals map[string][]string // maps a first token to the string literals of all statements that start with it
}

var gradleTokenPattern = lazy.Regexp(`(?s)//[^\n]*|/\*.*?(?:\*/|$)|""".*?(?:"""|$)|'''.*?(?:'''|$)|"(?:\\.|\$\{[^}\n]*\}|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\w+|[^\s()=,.]|\n`)

// parseGradle parses only the block structure and the statements of script. It accepts any text.
func parseGradle(script string) *gradleBlock {
	stack := []*gradleBlock{newBlock()}
	var statement []string
	for _, token := range gradleTokenPattern().FindAllString(script+"\n", -1) {
		currentBlock := stack[len(stack)-1]
		switch {
		case strings.HasPrefix(token, "//"), strings.HasPrefix(token, "/*"):
			continue
		case token == "{":
			stack = append(stack, currentBlock.getOrCreateChild(getBlockName(statement)))
		case token == "}" || token == "\n" || token == ";":
			currentBlock.addStatement(statement)
			if token == "}" && len(stack) > 1 {
				stack = stack[:len(stack)-1]
			}
		default:
			statement = append(statement, token)
			continue
		}
		statement = nil
	}
	return stack[0]
}

// getBlockName returns "free" for both `free {` and `create("free") {`.
func getBlockName(statement []string) string {
	if len(statement) == 0 {
		return ""
	}
	return strings.Trim(statement[len(statement)-1], `"'`)
}

func newBlock() *gradleBlock {
	return &gradleBlock{childrenByName: map[string]*gradleBlock{}, settings: map[string][]string{}, stringLiterals: map[string][]string{}}
}

func (b *gradleBlock) getOrCreateChild(name string) *gradleBlock {
	if b.childrenByName[name] == nil {
		b.childrenByName[name] = newBlock()
		b.children = append(b.children, b.childrenByName[name])
	}
	return b.childrenByName[name]
}

func (b *gradleBlock) addStatement(statement []string) {
	if len(statement) < 2 {
		return
	}
	key := statement[0]
	b.settings[key] = statement[1:]
	for _, token := range statement[1:] {
		text := parseStringLiteral(token)
		if text != dynamicValue {
			b.stringLiterals[key] = append(b.stringLiterals[key], text)
		}
	}
}

// getChild returns an empty block if there is no child with that name.
func (b *gradleBlock) getChild(name string) *gradleBlock {
	child := b.childrenByName[name]
	if child != nil {
		return child
	}
	return newBlock()
}

// getValue returns the string literal assigned to key, dynamicValue for an expression, or "" if key is not set.
func (b *gradleBlock) getValue(key string) string {
	tokens := b.settings[key]
	switch len(tokens) {
	case 0:
		return ""
	case 1:
		return parseStringLiteral(tokens[0])
	default:
		return dynamicValue
	}
}

func (b *gradleBlock) hasToken(key, token string) bool {
	return slices.Contains(b.settings[key], token) || slices.Contains(b.stringLiterals[key], token)
}

func parseStringLiteral(token string) string {
	if len(token) < 2 || token[0] != '"' && token[0] != '\'' || strings.Contains(token, "$") {
		return dynamicValue
	}
	return token[1 : len(token)-1]
}
