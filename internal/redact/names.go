package redact

import (
	"strings"
	"sync"
)

// maxNameLength is the number of trailing bytes of a name that are classified.
const maxNameLength = 96

// builtInNames maps the last words of a name to its rule. The longest match applies.
var builtInNames = map[rule]string{
	rulePassword: `password passwords passwd pwd pw psk passphrase pass_phrase passcode pass_code
		user_pass db_pass smtp_pass admin_pass new_pass old_pass confirm_pass security_answer secret_answer`,
	ruleCredential: `access_token refresh_token id_token identity_token auth_token session_token bearer_token api_token csrf_token xsrf_token
		client_secret api_secret app_secret jwt_secret consumer_secret webhook_secret token_secret
		api_key access_key secret_key private_key priv_key encryption_key signing_key master_key service_role_key
		secret_key_base code_verifier amz_signature goog_signature`,
	ruleToken: `token secret jwt pass bearer credential credentials secrets api_keys csrf xsrf
		auth_key session_key license_key subscription_key client_key app_key server_key service_key admin_key account_key
		session_id sess_id authorization_code auth_code recovery_code recovery_codes backup_code backup_codes device_code oob_code`,
	ruleAuthorization: `authorization`,
	ruleCookie:        `cookie cookies`,
	ruleCode: `pin pin_code pin_number otp otp_code totp totp_code mfa_code 2_fa_code two_factor_code sms_code verification_code one_time_code
		security_code cvv cvc ssn social_security_number`,
	ruleCardNumber: `card_number card_no card_num cc_number credit_card card pan`,
	rulePhrase:     `mnemonic mnemonic_phrase seed_phrase seed_words recovery_phrase secret_phrase backup_phrase`,
	ruleRandom: `auth authentication access refresh session tokens verifier seed sid session_info token_hash client_assertion
		unexpected_token design_token color_token theme_token style_token background_token size_token spacing_token font_token
		sell_token buy_token boarding_pass render_pass`,
	ruleNone: `page_token next_token prev_token previous_token pagination_token continuation_token cursor_token sync_token resume_token
		cancel_token cancellation_token from_token to_token base_token quote_token input_token output_token native_token`,
}

// concatenatedSuffixes also match without a word boundary, as in PGPASSWORD and csrftoken.
var concatenatedSuffixes = []string{"pagetoken", "password", "passwd", "token", "secret", "apikey", "privatekey", "sessionid", "sessid"}

var getNameRules = sync.OnceValue(func() map[string]rule {
	rules := map[string]rule{}
	for r, names := range builtInNames {
		for name := range strings.FieldsSeq(names) {
			rules[strings.ReplaceAll(name, "_", "")] = r
		}
	}
	return rules
})

// listNameKeywords returns substrings of which every secret name contains at least one.
func listNameKeywords() []string {
	return strings.Fields(`pass pwd pw" pw' pw: pw= pw\ secret token jwt bearer credential csrf xsrf auth cookie session sessid sess_id sess-id
		access refresh verifier seed assertion answer mnemonic phrase signature sig= pin otp cvv cvc ssn security card number pan" pan' pan: pan= pan\
		key code psk sid" sid' sid: sid= sid\`)
}

// valueSuffixes follow a secret name without changing its meaning, as in passwordInput and API_KEY_PROD.
var valueSuffixes = newWordSet(`value val input text string str field raw plain hash digest hex base pem header confirm confirmation again repeat
	new old current dev prod production staging live test ios android web v`)

// labelPrefixes start a name that describes a secret, as in showPassword and errors.password.
var labelPrefixes = newWordSet(`has is show hide should can use needs requires remember forgot toggle enter invalid missing min max total num
	reset change update wrong label labels error errors placeholder hint`)

// policy is a project's configuration. A nil policy has the built-in names only.
type policy struct{ secretNames, allowedNames map[string]bool }

func newPolicy(secretNames, allowedNames []string) *policy {
	if len(secretNames)+len(allowedNames) == 0 {
		return nil
	}
	p := &policy{map[string]bool{}, map[string]bool{}}
	for _, name := range secretNames {
		p.secretNames[NormalizeName(name)] = true
	}
	for _, name := range allowedNames {
		p.allowedNames[NormalizeName(name)] = true
	}
	return p
}

// NormalizeName returns the form in which names are compared: lowercase, without separators.
func NormalizeName(name string) string {
	var words nameWords
	words.split(name)
	return string(words.join(0, words.wordCount))
}

// nameWords is a name in lowercase, split at separators and case changes. It does not allocate.
type nameWords struct {
	letters   [maxNameLength]byte
	offsets   [maxNameLength + 1]uint8 // the offset of each word in letters, followed by the end offset
	wordCount int
}

func (w *nameWords) split(name string) {
	name = name[max(0, len(name)-maxNameLength):]
	length := uint8(0)
	w.wordCount = 0
	for i := range len(name) {
		b := name[i]
		if !isWordByte(b) {
			continue
		}
		if i == 0 || !isWordByte(name[i-1]) || isDigit(b) != isDigit(name[i-1]) ||
			isUpper(b) && (!isUpper(name[i-1]) || i+1 < len(name) && isLower(name[i+1])) {
			w.offsets[w.wordCount] = length
			w.wordCount++
		}
		if isUpper(b) {
			b |= 0x20
		}
		w.letters[length] = b
		length++
	}
	w.offsets[w.wordCount] = length
}

func (w *nameWords) join(startIndex, endIndex int) []byte {
	return w.letters[w.offsets[startIndex]:w.offsets[endIndex]]
}

func (w *nameWords) isIn(index int, set wordSet) bool { return set()[string(w.join(index, index+1))] }

// getRule returns the rule for the values of name. In prose, name may start with the
// preceding word and a space, as in "API key".
func (p *policy) getRule(name string) rule {
	var words nameWords
	words.split(name)
	if words.wordCount == 0 {
		return ruleNone
	}
	if p != nil && (p.allowedNames[string(words.join(0, words.wordCount))] || p.allowedNames[NormalizeName(name[strings.LastIndexAny(name, " .:/")+1:])]) {
		return ruleAllowed
	}
	for end := words.wordCount; end > 0; end-- {
		r, isFound := p.matchSuffix(&words, end)
		switch {
		case isFound && (r == rulePassword || r == ruleToken) && hasLabelPrefix(name):
			return ruleNotWords
		case isFound:
			return r
		case isPrivateKeyName(&words, end) && !strings.Contains(name, " "):
			return ruleKeyMaterial
		case !isDigit(words.join(end-1, end)[0]) && !words.isIn(end-1, valueSuffixes):
			return ruleNone
		}
	}
	return ruleNone
}

// hasLabelPrefix checks the start of name, and that of its last dotted segment.
func hasLabelPrefix(name string) bool {
	var words nameWords
	for _, segment := range [...]string{name, name[strings.LastIndexByte(name, '.')+1:]} {
		words.split(segment)
		if words.wordCount > 1 && words.isIn(0, labelPrefixes) {
			return !strings.Contains(name, " ")
		}
	}
	return false
}

// publicKeyQualifiers precede "key" in the names of keys that are not secret.
var publicKeyQualifiers = newWordSet(`public pub publishable idempotency partition cache routing sort shard surrogate socket websocket
	route query storage primary foreign row item list object file`)

// isPrivateKeyName reports whether the words before the index end have the form mapsKey.
func isPrivateKeyName(words *nameWords, end int) bool {
	return end > 1 && string(words.join(end-1, end)) == "key" && !words.isIn(end-2, publicKeyQualifiers)
}

// matchSuffix looks up the longest run of words that ends before the index end.
func (p *policy) matchSuffix(words *nameWords, end int) (r rule, isFound bool) {
	const maxWordCount = 3
	for start := 0; p != nil && start < end; start++ {
		if p.secretNames[string(words.join(start, end))] {
			return ruleAlways, true
		}
	}
	rules := getNameRules()
	for start := max(0, end-maxWordCount); start < end; start++ {
		if r, isFound = rules[string(words.join(start, end))]; isFound {
			return r, true
		}
	}
	lastWord := words.join(end-1, end)
	for _, suffix := range concatenatedSuffixes {
		if len(lastWord) > len(suffix) && string(lastWord[len(lastWord)-len(suffix):]) == suffix {
			return rules[suffix], true
		}
	}
	return ruleNone, false
}

// queryNames are secret only in a query string or a form.
var queryNames = newWordSet(`key sig signature code`)

// credentialHeaderNames end the name of a header whose value is a credential.
var credentialHeaderNames = newWordSet(`auth authentication session signature`)

// getHeaderRule is stricter than getRule, because a header's value is never a label.
func (p *policy) getHeaderRule(name string) rule {
	var words nameWords
	words.split(name)
	r := p.getRule(name)
	lastIndex := words.wordCount - 1
	switch {
	case r == ruleAllowed || lastIndex < 0:
		return r
	case strings.HasPrefix(strings.ToLower(name), "access-control-") || strings.HasSuffix(strings.ToLower(name), "-authenticate"):
		return ruleNone
	case r == ruleAuthorization || r == ruleCookie || r == ruleCredential || r == rulePassword:
		return ruleAlways
	case r == ruleToken || r != ruleAlways && words.isIn(lastIndex, credentialHeaderNames):
		return ruleCredential
	case r == ruleKeyMaterial || strings.EqualFold(name, "key"):
		return ruleToken
	default:
		return r
	}
}

// hasLastWord reports whether the last word of name is in set.
func hasLastWord(name string, set wordSet) bool {
	var words nameWords
	words.split(name)
	return words.wordCount > 0 && words.isIn(words.wordCount-1, set)
}

func isDigit(b byte) bool { return b-'0' < 10 }
func isUpper(b byte) bool { return b-'A' < 26 }
func isLower(b byte) bool { return b-'a' < 26 }

func isWordByte(b byte) bool { return b >= 0x80 || isDigit(b) || isLower(b|0x20) }
