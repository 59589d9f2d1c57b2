// Package payload reads webhook bodies as JSON without changing them. It sees
// through gzip and forms, keeps every number's digits, and scans a body once
// however many paths are read from it.
package payload

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/hooklab/hooklab/problem"
)

// DefaultLimit is the size, in bytes, that stands in for a limit of zero.
const DefaultLimit = 25 << 20

const byteOrderMark = "\xef\xbb\xbf"

// Body is a request's bytes, and the JSON in them once that is asked for. It is
// for one goroutine's use, and its fields must not change after its first use.
type Body struct {
	Raw             []byte
	ContentType     string
	ContentEncoding string

	limit           int64
	decoded, parsed bool
	plain           []byte
	root            Value
	err             error
	found           []found
}

// found is a path that has been read, since routes tend to read the same few.
type found struct {
	path  string
	value Value
}

const maxFound = 16

// New wraps raw and does no work yet. The limit is on the decompressed size.
func New(raw []byte, contentType, contentEncoding string, limit int64) *Body {
	return &Body{Raw: raw, ContentType: contentType, ContentEncoding: contentEncoding, limit: limit}
}

// Limit gives the largest size the body may decompress to.
func (b *Body) Limit() int64 {
	if b.limit <= 0 {
		return DefaultLimit
	}
	return min(b.limit, math.MaxInt64-1)
}

// Decoded gives the body without its gzip encoding, or nil if the gzip is
// corrupt. The only error is a 413 body_too_large problem.
func (b *Body) Decoded() ([]byte, error) {
	if !b.decoded {
		b.decoded, b.plain = true, b.Raw
		if e := strings.ToLower(strings.TrimSpace(b.ContentEncoding)); e == "gzip" || e == "x-gzip" {
			b.plain, b.err = gunzip(b.Raw, b.Limit())
		}
	}
	return b.plain, b.err
}

// JSON gives the body as JSON, or nil if it holds none. A form becomes an
// object, except that a form of only payload=<JSON> becomes that JSON. The only
// error is a 413 body_too_large problem. The caller must not change the bytes.
func (b *Body) JSON() ([]byte, error) {
	if root := b.Root(); root.Exists() {
		return root.doc.text, nil
	}
	return nil, b.err
}

// Root gives the whole of the body's JSON. It is absent if there is none.
func (b *Body) Root() Value {
	if !b.parsed {
		b.parsed = true
		plain, _ := b.Decoded() // JSON reports the error
		plain = bytes.TrimPrefix(plain, []byte(byteOrderMark))
		// JSON comes first because curl and others label it as a form by default.
		if b.root = Parse(plain); !b.root.Exists() && len(plain) > 0 {
			b.root = parseForm(plain, b.ContentType)
		}
	}
	return b.root
}

// Get gives the value at a path. Every path is absent from a body with no JSON.
func (b *Body) Get(p Path) Value {
	for i := range b.found {
		if b.found[i].path == p.text {
			return b.found[i].value
		}
	}
	v := b.Root().Get(p)
	if len(b.found) < maxFound {
		b.found = append(b.found, found{p.text, v})
	}
	return v
}

// ordinaryRatio is the most that a body is inflated by before its size is known.
const ordinaryRatio = 32

// gunzip keeps the output only while it is of an ordinary size. Beyond that it
// counts first, so a small body that expands past the limit costs no memory.
func gunzip(raw []byte, limit int64) ([]byte, error) {
	zr, err := gzip.NewReader(bytes.NewReader(raw))
	if err != nil {
		return nil, nil
	}
	head, err := io.ReadAll(io.LimitReader(zr, min(limit, ordinaryRatio*int64(len(raw)))))
	if err != nil {
		return nil, nil
	}
	rest, err := io.Copy(io.Discard, io.LimitReader(zr, limit+1-int64(len(head))))
	size := int64(len(head)) + rest
	switch {
	case size > limit:
		return nil, problem.New(http.StatusRequestEntityTooLarge, "body_too_large",
			fmt.Sprintf("the body decompresses to more than the limit of %d bytes", limit),
			"Send a smaller body, or raise the source's body limit.")
	case err != nil:
		return nil, nil
	case rest == 0:
		return head, nil
	}
	plain := make([]byte, size)
	if err = zr.Reset(bytes.NewReader(raw)); err == nil {
		_, err = io.ReadFull(zr, plain)
	}
	return plain, err
}
