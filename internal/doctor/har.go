package doctor

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/hooklab/hooklab/signature"
)

type harRequest struct {
	Method, URL string
	Headers     []harPair
	PostData    struct {
		MimeType, Text, Encoding string
		Params                   []harPair
	}
}

type harPair struct{ Name, Value string }

func parseHAR(saved []byte, entry int) (signature.Request, error) {
	var har struct {
		Log struct {
			Entries []struct{ Request harRequest }
		}
	}
	if err := json.Unmarshal(saved, &har); err != nil || len(har.Log.Entries) == 0 {
		return signature.Request{}, errors.New("this starts like JSON but is not a HAR file with requests in it; a raw HTTP request needs its first line and its headers")
	}
	entries := har.Log.Entries
	var withBody []int
	for i, e := range entries {
		if e.Request.PostData.Text != "" || len(e.Request.PostData.Params) > 0 {
			withBody = append(withBody, i+1)
		}
	}
	switch {
	case entry < 0 || entry > len(entries):
		return signature.Request{}, fmt.Errorf("the HAR file has no entry %d: its entries are 1 to %d", entry, len(entries))
	case entry > 0:
	case len(entries) == 1:
		entry = 1
	case len(withBody) == 1:
		entry = withBody[0]
	default:
		return signature.Request{}, fmt.Errorf("the HAR file has %d entries, and those with a body are %v: choose an entry", len(entries), withBody)
	}
	return entries[entry-1].Request.request()
}

func (h harRequest) request() (signature.Request, error) {
	header := http.Header{}
	for _, pair := range h.Headers {
		if !strings.HasPrefix(pair.Name, ":") { // HTTP/2's pseudo-headers
			header.Add(pair.Name, pair.Value)
		}
	}
	if header.Get("Content-Type") == "" && h.PostData.MimeType != "" {
		header.Set("Content-Type", h.PostData.MimeType)
	}
	body := []byte(h.PostData.Text)
	switch {
	case h.PostData.Encoding == "base64":
		var err error
		if body, err = base64.StdEncoding.DecodeString(h.PostData.Text); err != nil {
			return signature.Request{}, errors.New("the HAR entry says that its body is base64, but it is not")
		}
	case len(body) == 0:
		fields := make([]string, len(h.PostData.Params))
		for i, pair := range h.PostData.Params {
			fields[i] = url.QueryEscape(pair.Name) + "=" + url.QueryEscape(pair.Value)
		}
		body = []byte(strings.Join(fields, "&"))
	}
	return NewRequest(h.Method, h.URL, header, body), nil
}
