package model

import (
	"iter"
	"net/http"
	"strings"
)

// Headers is a list of HTTP headers in its stored form, "Name:value\n" each.
// Values are bytes, and need not be UTF-8.
type Headers string

// AppendHeader adds a header to a list under construction. One that HTTP could not carry is left out.
func AppendHeader(list []byte, name, value string) []byte {
	if name == "" || strings.ContainsAny(name, ":\r\n\x00") || strings.ContainsAny(value, "\r\n\x00") {
		return list
	}
	list = append(append(list, name...), ':')
	return append(append(list, value...), '\n')
}

// All gives each name and value in order.
func (h Headers) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(h)) {
			name, value, _ := strings.Cut(line[:len(line)-1], ":")
			if !yield(name, value) {
				return
			}
		}
	}
}

// Get gives the first value of a header, or "".
func (h Headers) Get(name string) string {
	for n, value := range h.All() {
		if strings.EqualFold(n, name) {
			return value
		}
	}
	return ""
}

// HTTP gives the headers as a map.
func (h Headers) HTTP() http.Header {
	header := http.Header{}
	for name, value := range h.All() {
		header.Add(name, value)
	}
	return header
}
