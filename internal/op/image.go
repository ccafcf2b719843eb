package op

// ImageOutput is an Output with an image, which MCP returns with the text.
type ImageOutput interface {
	// Image returns JPEG data, or nil.
	Image() []byte
}
