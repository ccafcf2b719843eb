// Package artifact hashes and copies a built app: an APK file or an .app directory.
package artifact

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// HashFile returns the SHA-256 of the file at path, as sha256sum prints it.
func HashFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Hash returns the digest and the size in bytes of the app at path. For a file, the digest is that of HashFile.
func Hash(path string) (digest string, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", 0, err
	}
	if !info.IsDir() {
		digest, err = HashFile(path)
		return digest, info.Size(), err
	}
	hash := sha256.New()
	files := os.DirFS(path)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		var content string
		switch {
		case err != nil || entry.IsDir():
			return err
		case entry.Type().IsRegular():
			var fileSize int64
			content, fileSize, err = Hash(filepath.Join(path, name))
			size += fileSize
		default:
			content, err = fs.ReadLink(files, name)
		}
		hash.Write([]byte(name + "\x00" + content + "\x00"))
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)), size, err
}

// Copy copies the app at source to destination, which must not exist. It preserves execute permissions and symbolic
// links.
func Copy(source, destination string) error {
	sourceFile, err := os.Open(source)
	if err != nil {
		return err
	}
	defer sourceFile.Close()
	info, err := sourceFile.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(destination, os.DirFS(source))
	}
	destinationFile, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(destinationFile, sourceFile)
	return cmp.Or(err, destinationFile.Close())
}
