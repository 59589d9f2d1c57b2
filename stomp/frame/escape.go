package frame

import "bytes"

// escapes maps a byte to the letter that stands for it after a backslash; to 0 if it is written as it is.
type escapes [256]byte

// refused marks a byte that cannot be written. A raw CR is one before 1.2: brokers take it for a line ending.
const refused = 1

var (
	names10  = escapes{0: refused, '\r': refused, '\n': refused, ':': refused}
	values10 = escapes{0: refused, '\r': refused, '\n': refused}
	text11   = escapes{0: refused, '\r': refused, '\n': 'n', ':': 'c', '\\': '\\'}
	text12   = escapes{0: refused, '\r': 'r', '\n': 'n', ':': 'c', '\\': '\\'}
)

func escapesOf(v Version) (names, values *escapes) {
	switch v {
	case V10:
		return &names10, &values10
	case V11:
		return &text11, &text11
	default:
		return &text12, &text12
	}
}

func (e *escapes) append(dst []byte, text string) (out []byte, ok bool) {
	start := 0
	for i := range len(text) {
		if letter := e[text[i]]; letter != 0 {
			if letter == refused {
				return dst, false
			}
			dst = append(append(dst, text[start:i]...), '\\', letter)
			start = i + 1
		}
	}
	return append(dst, text[start:]...), true
}

// unescape decodes text in place and gives its new length. It fails on an escape that v, 1.1 or later, does not define.
func unescape(text []byte, v Version) (n int, ok bool) {
	if n = bytes.IndexByte(text, '\\'); n < 0 {
		return len(text), true
	}
	for i := n; i < len(text); i, n = i+1, n+1 {
		b := text[i]
		if b == '\\' {
			if i++; i == len(text) {
				return 0, false
			}
			switch letter := text[i]; {
			case letter == 'c':
				b = ':'
			case letter == 'n':
				b = '\n'
			case letter == 'r' && v != V11:
				b = '\r'
			case letter != '\\':
				return 0, false
			}
		}
		text[n] = b
	}
	return n, true
}
