package redact

import (
	"strings"
	"sync"
)

// wordSet returns a set of lowercase words, which it builds on first use.
type wordSet func() map[string]bool

func newWordSet(words string) wordSet {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

func (s wordSet) contains(word string) bool {
	const maxWordLength = 32
	return len(word) <= maxWordLength && s()[strings.ToLower(word)]
}

// statusWords are enumeration values, and the words that make a phrase a status or a validation message.
var statusWords = newWordSet(`
	null nil undefined nan none true false yes no on off ok empty blank unset set unknown present absent found provided available unavailable
	required optional missing invalid valid incorrect wrong mismatch match matches expired revoked denied granted allowed forbidden unauthorized
	authorized authenticated unauthenticated anonymous rejected accepted refused blocked locked unlocked enabled disabled active inactive
	pending loading loaded idle ready success succeeded failed failure error timeout cancelled canceled verified unverified confirmed
	changed updated saved stored cleared removed deleted sent received refreshed refreshing reset used taken
	weak medium strong fair short long too must should cannot please least minimum maximum characters contain needs requires
	include omit same origin bearer basic digest string number boolean object function hidden visible masked default auto manual always never`)

// commonWords are neutral: they occur in labels and also in passphrases.
var commonWords = newWordSet(`
	a an the is are was were be been has have had not does do did will can could may this that these it its your you my our we
	of to for from with without in at by and or but if as because than again already only more new old current one any all
	enter confirm repeat choose create change forgot show hide sign signed log login out up use try get
	user account email network request server field input screen form button length strength policy manager recovery
	password passwords passphrase passcode secret token key code pin api access auth session phrase credentials authorization`)

// passwordLabels are captions of a password field, in several languages.
var passwordLabels = newWordSet(`
	password passphrase passcode mnemonic secret passwort kennwort wachtwoord passe contraseña clave senha palavra-passe contrasenya hasło heslo geslo lozinka jelszó parolă parola
	lösenord passord adgangskode salasana parool slaptažodis şifre sandi laluan khẩu nenosiri пароль парола κωδικός`)

// weakPasswords are typed into secure fields during development, and are also words of the app's own text.
var weakPasswords = newWordSet(`pass test testing demo admin guest root hello welcome example text typed redacted done textbox`)

func isVocabulary(word string) bool { return statusWords.contains(word) || commonWords.contains(word) }
