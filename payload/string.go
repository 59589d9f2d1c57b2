package payload

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unquote gives the contents of a string that the scanner has checked, and copies only one that has escapes.
func unquote(quoted []byte) []byte {
	const letters, meanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"
	rest := quoted[1 : len(quoted)-1]
	i := bytes.IndexByte(rest, '\\')
	if i < 0 {
		return rest
	}
	text := make([]byte, 0, len(rest))
	for ; i >= 0; i = bytes.IndexByte(rest, '\\') {
		if text, rest = append(text, rest[:i]...), rest[i:]; rest[1] != 'u' {
			text, rest = append(text, meanings[strings.IndexByte(letters, rest[1])]), rest[2:]
			continue
		}
		r := codeUnit(rest)
		if rest = rest[6:]; bytes.HasPrefix(rest, []byte(`\u`)) && utf16.IsSurrogate(r) {
			if pair := utf16.DecodeRune(r, codeUnit(rest)); pair != utf8.RuneError {
				r, rest = pair, rest[6:]
			}
		}
		text = utf8.AppendRune(text, r) // half a pair becomes U+FFFD
	}
	return append(text, rest...)
}

// codeUnit reads the \uXXXX that a text starts with.
func codeUnit(text []byte) rune {
	var unit [2]byte
	_, _ = hex.Decode(unit[:], text[2:6]) // the scanner has checked it
	return rune(unit[0])<<8 | rune(unit[1])
}

// AppendString appends text as a JSON string, leaving <, > and & as they are.
func AppendString(dst []byte, text string) []byte {
	out := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // neither a string nor a Buffer can fail
	return out.Bytes()[:out.Len()-1]
}
