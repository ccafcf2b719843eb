package screen

// IsLogBox reports whether the element is a part of LogBox, the development overlay for warnings and errors.
func (e Element) IsLogBox() bool { return e.isLogBox }

// IsRendering reports whether React had an update that it had not committed.
func (s *Snapshot) IsRendering() bool { return s.isRendering }
