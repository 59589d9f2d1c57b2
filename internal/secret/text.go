package secret

import (
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadFile reads a secret from a file, in the encoding that a byte-order mark names, and trims it.
func ReadFile(path string) (string, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	return Trim(string(text)), err
}

// Trim drops the line breaks that editors, echo and CRLF env files put around a secret.
func Trim(value string) string { return strings.Trim(value, "\r\n") }

// IsText says whether a secret is UTF-8 text. A NUL gives away UTF-16 that has no mark.
func IsText(value string) bool { return utf8.ValidString(value) && !strings.ContainsRune(value, 0) }
