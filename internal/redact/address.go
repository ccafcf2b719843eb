package redact

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"

	"rnws/internal/lazy"
)

// The maximum lengths of an address's local part and domain.
const (
	maxLocalPartLength = 64
	maxDomainLength    = 255
)

var (
	// privateDomains are top-level domains that are missing from the public suffix list.
	privateDomains  = []string{"test", "example", "invalid", "local", "localhost", "internal", "lan", "corp"}
	reservedDomains = []string{".example.com", ".example.net", ".example.org", ".example", ".test", ".invalid", ".localhost"}
	// fileExtensions are top-level domains that far more often end a file name.
	fileExtensions = []string{"mov", "zip", "map"}
)

// versionOrScalePattern matches the text after the @ in pkg@1.2.3-rc.app and clip@2x.mov.
var versionOrScalePattern = lazy.Regexp(`^v?\d+(?:\.[\dx]\b|\.\d|x\.)`)

var allowedNames sync.Map

// AllowName exempts name from e-mail address redaction. For example, web@acme.com names the project web in the
// directory acme.com.
func AllowName(name string) {
	_, domain, _ := strings.Cut(name, "@")
	if isMailDomain(domain) {
		allowedNames.Store(name, nil)
	}
}

// appendAddressSpans finds e-mail addresses, also percent-encoded ones.
func appendAddressSpans(spans []span, text string) []span {
	return appendSpansAround(appendSpansAround(spans, text, "@"), text, "%40")
}

func appendSpansAround(spans []span, text, sign string) []span {
	for searchStart, previousEnd := 0, 0; ; {
		index := strings.Index(text[searchStart:], sign)
		if index < 0 {
			return spans
		}
		index += searchStart
		searchStart = index + len(sign)
		start := previousEnd + findLocalPartStart(text[previousEnd:index])
		domain := readDomain(text[searchStart:])
		end := searchStart + len(domain)
		if start == index || text[start:index] == "git" || isHandleOrPackage(text[:start]) || !isMailDomain(domain) {
			continue
		}
		if _, isAllowed := allowedNames.Load(text[start:end]); isAllowed {
			continue
		}
		searchStart, previousEnd = end, end
		if endsInAuthority(text[:start]) { // the host is not secret
			spans = append(spans, span{start: start, end: index})
		} else if !isReservedDomain(domain) {
			spans = append(spans, span{start: start, end: end})
		}
	}
}

// endsInAuthority reports whether prefix ends between the :// and the path of a URL.
func endsInAuthority(prefix string) bool {
	prefix = prefix[max(0, len(prefix)-maxDomainLength):]
	return strings.HasSuffix(prefix[:strings.LastIndexAny(prefix, "/?#, \n\"")+1], "://")
}

// isHandleOrPackage reports whether prefix ends with the @ of @user@host or with the scope of @scope/name@tag.
func isHandleOrPackage(prefix string) bool {
	if scope, isScoped := strings.CutSuffix(prefix, "/"); isScoped {
		prefix = scope[:findLocalPartStart(scope)]
	}
	textBeforeSign, hasSign := strings.CutSuffix(prefix, "@")
	return hasSign && (textBeforeSign == "" || !isWordByte(textBeforeSign[len(textBeforeSign)-1]))
}

// isReservedDomain reports whether RFC 2606 reserves domain for examples and tests.
func isReservedDomain(domain string) bool {
	domain = "." + strings.ToLower(domain)
	return slices.ContainsFunc(reservedDomains, func(reserved string) bool { return strings.HasSuffix(domain, reserved) })
}

// findLocalPartStart returns the index of the local part that text ends with.
func findLocalPartStart(text string) int {
	start := len(text)
	for start > 0 && len(text)-start < maxLocalPartLength && (isWordByte(text[start-1]) || strings.IndexByte("._+-%", text[start-1]) >= 0) {
		start--
	}
	if start > 0 && start < len(text) && text[start-1] == '\\' && strings.IndexByte("nrt", text[start]) >= 0 {
		start++ // skip a JSON escape sequence
	}
	for start < len(text) && text[start]&0xC0 == 0x80 {
		start++ // a UTF-8 continuation byte
	}
	return start
}

// readDomain returns the dotted name that text starts with, up to its last ASCII letter or digit.
func readDomain(text string) string {
	end := 0
	for i := 0; i < min(len(text), maxDomainLength) && (isWordByte(text[i]) || text[i] == '-' || text[i] == '.'); i++ {
		if text[i] == '.' && strings.HasPrefix(text[i:], "..") {
			break
		}
		if text[i] < 0x80 && isWordByte(text[i]) {
			end = i + 1
		}
	}
	return text[:end]
}

// isMailDomain distinguishes example.com from fix-login, 19.1.0 and 2x.png by the last label.
func isMailDomain(domain string) bool {
	dotIndex := strings.LastIndexByte(domain, '.')
	if dotIndex < 1 || domain[dotIndex+1:] == "" || domain[dotIndex+1] <= '9' {
		return false
	}
	topLevelDomain := strings.ToLower(domain[dotIndex+1:])
	_, isPublic := publicsuffix.PublicSuffix("a." + topLevelDomain)
	return (isPublic || slices.Contains(privateDomains, topLevelDomain)) && !slices.Contains(fileExtensions, topLevelDomain) && !versionOrScalePattern().MatchString(domain)
}
