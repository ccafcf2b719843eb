package devices

import "strings"

// Key is a keyboard key or a hardware button.
type Key string

// The keys.
const (
	KeyBack         Key = "back"
	KeyHome         Key = "home"
	KeyEnter        Key = "enter"
	KeyDelete       Key = "delete"  // deletes the character before the cursor
	KeyEnd          Key = "end"     // moves the cursor to the end of the text; not on iOS
	KeyRight        Key = "right"   // moves the cursor by one character; only on iOS
	KeyHideKeyboard Key = "dismiss" // does nothing if the keyboard is hidden
	KeyTab          Key = "tab"     // unsupported on iOS
	KeyEscape       Key = "escape"  // unsupported on iOS
)

const androidKeyPrefix = "android:"

// NewAndroidKey returns a key that only Android has. code is a constant of KeyEvent without KEYCODE_, such as VOLUME_UP.
func NewAndroidKey(code string) Key { return Key(androidKeyPrefix + code) }

// GetAndroidCode returns the code of a key from NewAndroidKey, or "" for any other key.
func (k Key) GetAndroidCode() string {
	code, ok := strings.CutPrefix(string(k), androidKeyPrefix)
	if !ok || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return ""
	}
	return code
}

// ValidateTypableText returns ErrCannotType unless text contains only printable ASCII and line feeds.
func ValidateTypableText(text string) error {
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
		return ErrCannotType.New("the device's input can only type printable ASCII and line feeds")
	}
	return nil
}
