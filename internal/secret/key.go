package secret

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// The variables that hold the encryption keys.
const (
	KeyVariable    = "HOOKLAB_ENCRYPTION_KEY"
	OldKeyVariable = "HOOKLAB_OLD_ENCRYPTION_KEY"
)

const howToMakeKey = "make one with `openssl rand -hex 32`"

// NewKey makes an encryption key.
func NewKey() string {
	key := make([]byte, keyBytes)
	rand.Read(key)
	return hex.EncodeToString(key)
}

// LoadCipher makes the Cipher from the environment. Without KeyVariable the key
// is read from keyFile, which is made if it is missing; an empty keyFile makes
// the variable required.
func LoadCipher(getenv func(string) (string, bool), keyFile string) (*Cipher, error) {
	key, _ := getenv(KeyVariable)
	origin := KeyVariable
	if key = strings.TrimSpace(key); key == "" {
		if keyFile == "" {
			return nil, fmt.Errorf("%s is not set: %s, and give every node the same", KeyVariable, howToMakeKey)
		}
		var err error
		if key, _, err = ReadOrCreate(keyFile, NewKey); err != nil {
			return nil, err
		}
		origin = keyFile
	}
	c, err := NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", origin, err, howToMakeKey)
	}
	if old, _ := getenv(OldKeyVariable); strings.TrimSpace(old) != "" {
		if c, err = NewCipher(key, strings.TrimSpace(old)); err != nil {
			return nil, fmt.Errorf("%s: %w", OldKeyVariable, err)
		}
	}
	return c, nil
}

// ReadOrCreate reads the secret in a file. If there is no file it makes a secret,
// and returns once that is on disk, readable by its owner alone.
func ReadOrCreate(path string, newSecret func() string) (value string, created bool, err error) {
	value, err = ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		value = newSecret()
		return value, true, writeDurably(path, value+"\n")
	case err == nil && value == "":
		return "", false, fmt.Errorf("%s is empty: restore it, or remove it to have a new one made", path)
	}
	return value, false, err
}

// writeDurably leaves the whole file or none, whenever the machine stops.
func writeDurably(path, content string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return RenameDurably(temp.Name(), path)
}

// RenameDurably returns once a file's new name is on disk.
func RenameDurably(old, path string) error {
	if err := os.Rename(old, path); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
