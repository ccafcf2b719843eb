package devices

// InputTraits describes where a driver's input differs from the Driver contract, so that callers can compensate.
// The zero value means that it does not differ.
type InputTraits struct {
	// IsPortraitOnly means that gesture coordinates are wrong while the app is in landscape.
	IsPortraitOnly bool
	// LacksHideKeyboardKey means that PressKeys rejects KeyHideKeyboard.
	LacksHideKeyboardKey bool
	// LacksEndKey means that KeyEnd does not move the caret, so callers must repeat KeyRight.
	LacksEndKey bool
	// LacksNativeFocus means that GetNativeTree never sets Node.IsFocused.
	LacksNativeFocus bool
	// MayGarbleText means that TypeText can drop Shift or use a different keyboard layout.
	MayGarbleText bool
	// MayHaveUndetectedOverlay means that GetScreen does not report an alert or a keyboard in front of the app.
	MayHaveUndetectedOverlay bool
	// SkipsTransparentViews means that the platform's hit test ignores a view whose opacity is 0.
	SkipsTransparentViews bool
}

// InputTraitsDriver is a Driver with non-zero InputTraits.
type InputTraitsDriver interface {
	InputTraits() InputTraits
}

// GetInputTraits returns the InputTraits of driver, which may be nil.
func GetInputTraits(driver Driver) InputTraits {
	if traitsDriver, ok := driver.(InputTraitsDriver); ok {
		return traitsDriver.InputTraits()
	}
	return InputTraits{}
}
