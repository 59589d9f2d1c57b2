package payload

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
)

// AppendCanonical appends a form of v that two values share exactly when they
// mean the same: 1.0 and 1, "A" and "\u0041", objects with their keys in any
// order. It is for comparing and is not JSON. An absent value appends nothing.
func (v Value) AppendCanonical(dst []byte) []byte {
	switch v.Kind() {
	case Absent:
		return dst
	case Array, Object:
		s := scanner{text: v.doc.text}
		sum, _ := s.digest(v.start)
		return hex.AppendEncode(append(dst, '#'), sum[:])
	}
	return appendScalar(dst, v.Raw())
}

func appendScalar(dst, raw []byte) []byte {
	switch raw[0] {
	case '"':
		return append(append(dst, '"'), unquote(raw)...)
	case 't', 'f', 'n':
		return append(dst, raw...)
	}
	return appendNumber(dst, raw)
}

// appendNumber writes the digits without leading or trailing zeros, then the
// power of ten. It never expands the number, so 1e999999999 costs no more than 1.
func appendNumber(dst, raw []byte) []byte {
	mantissa, exponent := raw, []byte(nil)
	if i := bytes.IndexAny(raw, "eE"); i >= 0 {
		mantissa, exponent = raw[:i], raw[i+1:]
	}
	mantissa, negative := bytes.CutPrefix(mantissa, []byte("-"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	var room [32]byte
	all := bytes.TrimLeft(append(append(room[:0], whole...), fraction...), "0")
	digits := bytes.TrimRight(all, "0")
	if len(digits) == 0 {
		return append(dst, '0')
	}
	if negative {
		dst = append(dst, '-')
	}
	dst = append(append(dst, digits...), 'e')
	power := int64(len(all) - len(digits) - len(fraction))
	if exponent != nil {
		if n, err := strconv.ParseInt(string(exponent), 10, 62); err == nil {
			power += n
		} else { // past 10^18, an exponent is compared as it is written
			dst = append(append(dst, exponent...), '~')
		}
	}
	return strconv.AppendInt(dst, power, 10)
}

// digest hashes the meaning of the valid value at i in one pass, and gives its end.
func (s *scanner) digest(i int) (sum [sha256.Size]byte, end int) {
	open := s.text[i]
	if open != '{' && open != '[' {
		end = s.value(i, 0, false)
		var room [64]byte
		return sha256.Sum256(appendScalar(room[:0], s.text[i:end])), end
	}
	h := sha256.New()
	h.Write([]byte{open})
	members := map[string][sha256.Size]byte{}
	var child [sha256.Size]byte
	for i = s.space(i + 1); s.text[i] != '}' && s.text[i] != ']'; {
		if open == '{' {
			keyEnd := s.string(i)
			key := string(unquote(s.text[i:keyEnd]))
			members[key], i = s.digest(s.space(s.space(keyEnd) + 1))
		} else {
			child, i = s.digest(i)
			h.Write(child[:])
		}
		i = s.nextMember(i)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		child = members[key]
		h.Write(append(append(binary.BigEndian.AppendUint64(nil, uint64(len(key))), key...), child[:]...))
	}
	return [sha256.Size]byte(h.Sum(nil)), i + 1
}
