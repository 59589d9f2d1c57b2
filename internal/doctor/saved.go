package doctor

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"net/textproto"
	"strconv"
	"strings"

	"github.com/hooklab/hooklab/signature"
)

var lf, crlf = []byte("\n"), []byte("\r\n")

// ParseSaved reads a raw HTTP request, or one of a HAR file's. Entries count
// from 1; 0 means the only one, or the only one with a body.
func ParseSaved(saved []byte, entry int) (signature.Request, error) {
	if bytes.HasPrefix(saved, []byte("\xff\xfe")) || bytes.HasPrefix(saved, []byte("\xfe\xff")) {
		return signature.Request{}, errors.New("the file is UTF-16, which has changed the body's bytes: save it again as UTF-8")
	}
	saved = bytes.TrimLeft(bytes.TrimPrefix(saved, []byte("\ufeff")), " \t\r\n")
	if bytes.HasPrefix(saved, []byte("{")) {
		return parseHAR(saved, entry)
	}
	return parseHTTP(saved)
}

// parseHTTP is more forgiving than net/http, which would refuse or cut short
// the very requests that the doctor is for. Its errors quote nothing of the request.
func parseHTTP(saved []byte) (signature.Request, error) {
	in := bufio.NewReader(bytes.NewReader(saved))
	head := textproto.NewReader(in)
	line, err := head.ReadLine()
	for err == nil && (line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//")) { // an editor's .http file
		line, err = head.ReadLine()
	}
	words := strings.Fields(line)
	if len(words) < 2 || len(words) > 3 || !strings.HasPrefix(words[1], "/") && !strings.Contains(words[1], "://") {
		return signature.Request{}, errors.New(`this is neither a HAR file nor an HTTP request, whose first line is like "POST /hooks/github HTTP/1.1"`)
	}
	fields, err := head.ReadMIMEHeader()
	if err != nil && !errors.Is(err, io.EOF) {
		return signature.Request{}, errors.New(`a header line is not "Name: value": leave an empty line between the headers and the body`)
	}
	header, url := http.Header(fields), words[1]
	if host := header.Get("Host"); strings.HasPrefix(url, "/") && host != "" {
		url = "https://" + host + url
	} else if strings.HasPrefix(url, "/") {
		url = "https://localhost" + url
	}
	body, _ := io.ReadAll(in)
	if strings.EqualFold(header.Get("Transfer-Encoding"), "chunked") {
		body = unchunked(body)
	} else if length, err := strconv.Atoi(header.Get("Content-Length")); err == nil && length >= 0 {
		body = ofLength(body, length)
	}
	return NewRequest(words[0], url, header, body), nil
}

// unchunked leaves alone a body that the tool which saved it has already decoded.
func unchunked(body []byte) []byte {
	for _, candidate := range [][]byte{body, withCRLF(body)} {
		if plain, err := io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(candidate))); err == nil {
			return plain
		}
	}
	return body
}

// ofLength undoes what saving did to a body's line endings, as far as its length shows.
// If nothing fits, it keeps every byte for the doctor.
func ofLength(body []byte, length int) []byte {
	for _, candidate := range [][]byte{body, bytes.ReplaceAll(body, crlf, lf), withCRLF(body)} {
		if len(candidate) < length {
			continue
		}
		kept, extra := candidate[:length], candidate[length:]
		splitsCRLF := bytes.HasSuffix(kept, []byte("\r")) && bytes.HasPrefix(extra, lf)
		if len(bytes.Trim(extra, "\r\n")) == 0 && !splitsCRLF {
			return kept
		}
	}
	return body
}

func withCRLF(text []byte) []byte {
	return bytes.ReplaceAll(bytes.ReplaceAll(text, crlf, lf), lf, crlf)
}
