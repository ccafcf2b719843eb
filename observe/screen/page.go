package screen

import "rnws/devices"

// setPageState records that the browser shows something other than the app. state must not be the zero value.
func (s *Snapshot) setPageState(state devices.PageState) {
	switch {
	case state.PopupURL != "":
		s.absenceState = Background
		s.absenceReason = "another window is in front of the app, at " + state.PopupURL
	case state.ForeignURL != "":
		s.absenceState = Background
		s.absenceReason = "the browser has left the app for " + state.ForeignURL
	default:
		s.absenceReason = state.Dialog.String() + " is in front"
	}
}

func (s *Snapshot) hasBrowserDialog() bool {
	return s.Screen.FrontWindow != nil && s.Screen.FrontWindow.Page.Dialog != nil
}
