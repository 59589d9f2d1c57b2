package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hooklab/hooklab/internal/secret"
)

// outside reads the variables and files that the config file names. People paste
// the secret itself there by mistake, so a name is shown only if it reads as one.
type outside struct {
	getenv func(string) (string, bool)
	folder string // the config file's, where relative paths start
}

const maxOutsideFile = 1 << 20

var (
	variableLike = regexp.MustCompile(`^([A-Z]{1,20}\d{0,2}|[A-Z]*\d?[A-Z]*(_[A-Z0-9]{0,20})+)$`)
	pathLike     = regexp.MustCompile(`^([A-Z]:)?[./\\~]*([a-z]{1,15}\d{0,4}([_./\\-]+|$))+$`)
)

func (o outside) env(name string) (string, error) {
	value, set := o.getenv(name)
	switch {
	case set:
		return usable(secret.Trim(value), "the variable "+name)
	case variableLike.MatchString(name):
		return "", fmt.Errorf("the variable %s is not set", name)
	}
	return "", errors.New("names no variable that is set. It takes a name such as MY_SECRET, never the secret itself, so what it has is not shown")
}

func (o outside) file(name string) (string, error) {
	path := name
	if !filepath.IsAbs(path) {
		path = filepath.Join(o.folder, name)
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxOutsideFile {
		return "", fmt.Errorf("the file %s is larger than %d bytes", name, maxOutsideFile)
	}
	value, err := secret.ReadFile(path)
	if err == nil {
		return usable(value, "the file "+name)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	_, folderErr := os.Stat(filepath.Dir(path))
	inRealFolder := folderErr == nil && len(filepath.Dir(name)) > 1
	if inRealFolder || pathLike.MatchString(name) && strings.ContainsAny(name, `./\`) {
		return "", fmt.Errorf("the file %q cannot be read: %w", name, err)
	}
	return "", fmt.Errorf("names no file that can be read (%w). It takes a path, never the secret itself, so what it has is not shown", err)
}

func usable(value, holder string) (string, error) {
	switch {
	case strings.TrimSpace(value) == "":
		return "", fmt.Errorf("%s is empty", holder)
	case !secret.IsText(value):
		return "", fmt.Errorf("%s does not hold UTF-8 text", holder)
	}
	return value, nil
}
