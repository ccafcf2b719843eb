package importgraph

import (
	"slices"
	"strings"
	"unicode"
)

// scanResult lists the dependencies of one file.
type scanResult struct {
	imports            []string
	usesRequireContext bool // require.context imports entire directories
}

// reactValues are React's capitalized exports that exist at run time. Its other capitalized exports are types.
var reactValues = []string{"Activity", "Children", "Component", "Fragment", "Profiler", "PureComponent", "StrictMode", "Suspense"}

// scanImports returns a file's imports. It omits type-only imports and adds the import that Babel inserts for JSX.
func scanImports(code string) scanResult {
	var (
		result         scanResult
		previousTokens [4]token // most recent first
		statement      []token  // the tokens since "import" or "export", while a "from" can still follow
		hasJSX         bool
	)
	for currentToken := range tokenize(code) {
		switch {
		case currentToken.kind == stringToken:
			if previousTokens[0].isText("from") && len(statement) > 1 && !isTypeOnlyImport(statement[1:len(statement)-1], currentToken.text) ||
				previousTokens[0].isText("import") && len(statement) == 1 || isImportCall(previousTokens, code[currentToken.end:]) {
				result.imports = append(result.imports, currentToken.text)
			}
			statement = statement[:0]
		case (currentToken.isText("import") || currentToken.isText("export")) && !previousTokens[0].isText("."):
			statement = append(statement[:0], currentToken)
		case len(statement) > 0 && isClauseToken(currentToken):
			statement = append(statement, currentToken)
		default:
			statement = statement[:0]
		}
		hasJSX = hasJSX || currentToken.isText("/") && (previousTokens[0].isText("<") || strings.HasPrefix(code[currentToken.end:], ">"))
		result.usesRequireContext = result.usesRequireContext || currentToken.isText("context") && previousTokens[0].isText(".") && previousTokens[1].isText("require")
		previousTokens = [4]token{currentToken, previousTokens[0], previousTokens[1], previousTokens[2]}
	}
	if hasJSX {
		result.imports = append(result.imports, "react/jsx-runtime")
	}
	return result
}

func isClauseToken(currentToken token) bool {
	return currentToken.kind == wordToken || currentToken.kind == punctuationToken && strings.ContainsAny(currentToken.text, "{},*")
}

// isImportCall reports whether a string token is the argument of require() or import(), given the tokens before it and
// the source after it.
func isImportCall(previousTokens [4]token, suffix string) bool {
	if !previousTokens[0].isText("(") || previousTokens[2].isText(".") && !previousTokens[3].isText(".") || !strings.HasPrefix(strings.TrimLeft(suffix, " \t\r\n,"), ")") {
		return false
	}
	member, isMember := strings.CutPrefix(suffix, ").")
	isTypeReference := previousTokens[2].isText("typeof") || isMember && startsWithUpper(member)
	return previousTokens[1].isText("require") || previousTokens[1].isText("import") && !isTypeReference
}

// isTypeOnlyImport reports whether Babel erases an import with this clause.
func isTypeOnlyImport(clause []token, specifier string) bool {
	isTypeKeyword := func(currentToken token) bool { return currentToken.isText("type") || currentToken.isText("typeof") }
	if len(clause) < 2 {
		return false
	}
	if !clause[0].isText("{") {
		return isTypeKeyword(clause[0]) && !clause[1].isText(",")
	}
	for i, currentToken := range clause[1:] {
		startsItem := currentToken.kind == wordToken && (clause[i].isText("{") || clause[i].isText(","))
		isReactType := specifier == "react" && startsWithUpper(currentToken.text) && !slices.Contains(reactValues, currentToken.text)
		if startsItem && !isTypeKeyword(currentToken) && !isReactType {
			return false
		}
	}
	return len(clause) > 2
}

func startsWithUpper(name string) bool { return name != "" && unicode.IsUpper(rune(name[0])) }
