package media

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
)

const (
	maxFileSize       = 64 << 20
	metadataChunkType = "rnWs" // the letter case marks the chunk as ancillary, private and safe to copy
	pngHeaderSize     = 33     // the signature and the IHDR chunk
)

// ArtifactCreator creates the files in which captures and videos are stored.
type ArtifactCreator interface {
	NewArtifact(pattern string) (*os.File, error)
}

// encodeFile returns the PNG with a metadata chunk inserted after its header.
func (c Capture) encodeFile() []byte {
	metadata, _ := json.Marshal(c.Metadata) // cannot fail: the metadata contains only finite numbers and strings
	chunkBody := append([]byte(metadataChunkType), metadata...)
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(metadata))), chunkBody...)
	return slices.Concat(c.pngData[:pngHeaderSize], binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunkBody)), c.pngData[pngHeaderSize:])
}

// Save writes the capture to a new artifact and returns its path.
func (c Capture) Save(creator ArtifactCreator, name string) (string, error) {
	return WriteArtifact(creator, name+"-*.png", c.encodeFile())
}

// WriteArtifact writes content to a new artifact and returns its path.
func WriteArtifact(creator ArtifactCreator, pattern string, content []byte) (string, error) {
	file, err := creator.NewArtifact(pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}

// LoadCapture reads a PNG file. If it has no metadata, the scale is one pixel per point.
func LoadCapture(path string) (Capture, error) {
	data, err := readRegularFile(path)
	if err != nil {
		return Capture{}, apierror.InvalidInput.New("%w", err).WithNext("pass a PNG file, or the name of a baseline")
	}
	size, err := readPNGSize(data)
	if err != nil {
		return Capture{}, apierror.InvalidInput.New("%s cannot be compared: %w", path, err).WithNext("pass a PNG file from rnws screenshot")
	}
	var metadata Metadata
	if chunks := data[pngHeaderSize:]; len(chunks) > 8 && string(chunks[4:8]) == metadataChunkType {
		_ = json.NewDecoder(bytes.NewReader(chunks[8:])).Decode(&metadata) // invalid metadata is treated as absent
	}
	if metadata.Scale < 0.1 || metadata.toPixels(metadata.Area).Size() != size { // the metadata is stale, for example after an editor has resized the image
		metadata = Metadata{Scale: 1, Area: devices.Rect{Width: float64(size.X), Height: float64(size.Y)}}
	}
	return Capture{metadata, data}, nil
}

func readRegularFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, apierror.InvalidInput.New("%s is not a regular file of at most %d MiB", path, maxFileSize>>20)
	}
	return os.ReadFile(path)
}

// isBaselineName distinguishes a baseline name from a path, which contains a dot or a slash.
func isBaselineName(name string) bool {
	const maxNameLength = 100
	return name != "" && len(name) <= maxNameLength && strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// getBaselinePath lowercases name, so that it identifies the same file on case-sensitive and case-insensitive file
// systems.
func getBaselinePath(root, name string, platform devices.Platform) string {
	return filepath.Join(root, ".rnws", "baselines", strings.ToLower(name)+"."+string(platform)+".png")
}
