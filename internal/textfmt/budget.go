package textfmt

// Budget tracks the size of a reply against the caller's byte limit.
type Budget struct {
	maxBytes  int // 0 means unlimited
	usedBytes int
}

// NewBudget returns a Budget of maxBytes, of which reservedBytes are already used by fixed
// text such as a header and a footer. A maxBytes of 0 means unlimited.
func NewBudget(maxBytes, reservedBytes int) *Budget {
	return &Budget{maxBytes: maxBytes, usedBytes: reservedBytes}
}

// Consume counts byteCount more bytes and reports whether the total is still within the limit.
// The bytes count even if they exceed it, so every call after the first false returns false.
func (b *Budget) Consume(byteCount int) bool {
	b.usedBytes += byteCount
	return b.maxBytes <= 0 || b.usedBytes <= b.maxBytes
}
