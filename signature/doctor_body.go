package signature

import (
	"bytes"
	"iter"
	"slices"

	"golang.org/x/text/encoding/charmap"

	"github.com/hooklab/hooklab/payload"
)

const keepBytes = "Verify the body's raw bytes, before anything parses or converts them."

var (
	newlineAdded = Finding{"newline_added", "the body has a trailing newline that was not signed",
		"Remove the trailing newline. Editors and echo add one; printf %s does not."}
	newlineDropped = Finding{"newline_dropped", "the body was signed with a trailing newline, which has been dropped",
		"Keep the trailing newline. $(…) and curl -d drop it; curl --data-binary does not."}
	becameCRLF = Finding{"line_endings", "the body was signed with LF line endings, and now has CRLF",
		"Keep the line endings: save and send the body as binary, not as text."}
	becameLF = Finding{"line_endings", "the body was signed with CRLF line endings, and now has LF", becameCRLF.Fix}
	bomAdded = Finding{"byte_order_mark", "the body starts with a byte-order mark that was not signed",
		"Save the body as UTF-8 without a byte-order mark."}
	bomDropped   = Finding{"byte_order_mark", "the body was signed with a byte-order mark, which has been dropped", keepBytes}
	wrongCharset = Finding{"wrong_charset", "the body was signed in one charset and has been converted to another (UTF-8, Latin-1, Windows-1252 or ASCII)",
		"Sign and verify the bytes that are sent, without decoding them to text in another charset."}
	compressed = Finding{"body_compressed", "the body was signed before it was compressed",
		"Have the sender sign the compressed bytes, or send the body uncompressed."}
	formDecoded = Finding{"form_decoded", "the sender signed the form's payload field, not the form",
		"Have the sender sign the encoded form, or send the JSON as the body."}
	reserialized = Finding{"json_reserialized", "the JSON has been parsed and re-serialised since it was signed: its spacing, escapes or key order differ",
		"Do not re-serialise the JSON. " + keepBytes}
)

// bodies gives a trial for each new body that the candidates yield.
func (t trial) bodies(candidates func(try func(Finding, []byte))) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		if !t.schemes[0].signed.has(slotBody) {
			return
		}
		given, more := t.request.Body, true
		candidates(func(f Finding, raw []byte) {
			if more && raw != nil && !bytes.Equal(raw, given.Raw) {
				t.Finding, t.request.Body = f, payload.New(raw, given.ContentType, given.ContentEncoding, given.Limit())
				more = yield(t)
			}
		})
	}
}

// bodyEdges undoes what editors and shells do to a file.
func bodyEdges(t trial) iter.Seq[trial] {
	raw, lf, crlf, bom := t.request.Body.Raw, []byte("\n"), []byte("\r\n"), []byte("\ufeff")
	return t.bodies(func(try func(Finding, []byte)) {
		try(newlineAdded, bytes.TrimSuffix(raw, lf))
		try(newlineAdded, bytes.TrimSuffix(raw, crlf))
		try(newlineAdded, bytes.TrimRight(raw, "\r\n"))
		try(newlineDropped, slices.Concat(raw, lf))
		try(newlineDropped, slices.Concat(raw, crlf))
		unix := bytes.ReplaceAll(raw, crlf, lf)
		dos := bytes.ReplaceAll(unix, lf, crlf)
		try(becameCRLF, unix)
		try(becameLF, dos)
		try(becameCRLF.and(newlineAdded), bytes.TrimSuffix(unix, lf))
		try(becameLF.and(newlineAdded), bytes.TrimSuffix(dos, crlf))
		if unmarked, marked := bytes.CutPrefix(raw, bom); marked {
			try(bomAdded, unmarked)
			try(bomAdded.and(newlineAdded), bytes.TrimRight(unmarked, "\r\n"))
			try(bomAdded.and(becameCRLF), unix[len(bom):])
		} else {
			try(bomDropped, slices.Concat(bom, raw))
		}
	})
}

// maxRewritten is the largest body that is converted or parsed to look for a mistake.
const maxRewritten = 1 << 20

// bodyRewrites undoes what frameworks and proxies do to a body.
func bodyRewrites(t trial) iter.Seq[trial] {
	raw := t.request.Body.Raw
	return t.bodies(func(try func(Finding, []byte)) {
		if len(raw) > maxRewritten {
			return
		}
		for _, charset := range []*charmap.Charmap{charmap.ISO8859_1, charmap.Windows1252} {
			encoded, _ := charset.NewEncoder().Bytes(raw)
			try(wrongCharset, encoded)
			decoded, _ := charset.NewDecoder().Bytes(raw)
			try(wrongCharset, decoded)
		}
		try(wrongCharset, bytes.Map(asciiOnly, raw))
		plain, _ := payload.New(raw, "", t.request.Body.ContentEncoding, maxRewritten).Decoded()
		try(compressed, plain)
		if isForm(t.request.Body.ContentType) {
			try(formDecoded, []byte(formValue(string(raw), "payload")))
		}
		for text := range serializations(payload.Parse(raw)) {
			try(reserialized, text)
			try(reserialized, append(text, '\n'))
		}
	})
}

func asciiOnly(r rune) rune {
	if r > 0x7f {
		return '?'
	}
	return r
}
