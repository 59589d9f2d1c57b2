package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// wire reads HTTP/1.1 requests or responses into buffers that it reuses. The
// benchmark shares its cores with what it measures, and net/http would cost as much as the relay.
type wire struct {
	in *bufio.Reader
	// word is the second of the first line: a request's path, or a response's status.
	word []byte
	body []byte
}

func newWire(conn io.Reader) *wire { return &wire{in: bufio.NewReader(conn)} }

func (w *wire) next() error {
	first, err := w.in.ReadSlice('\n')
	if err != nil {
		return err
	}
	_, rest, _ := bytes.Cut(first, []byte(" "))
	word, _, _ := bytes.Cut(rest, []byte(" "))
	w.word = append(w.word[:0], word...)

	const lengthHeader = "Content-Length: " // as net/http spells it
	length := -1
	for {
		line, err := w.in.ReadSlice('\n')
		if err != nil {
			return err
		}
		if line = bytes.TrimSpace(line); len(line) == 0 {
			break
		}
		if value, ok := bytes.CutPrefix(line, []byte(lengthHeader)); ok {
			if length, err = strconv.Atoi(string(value)); err != nil {
				return fmt.Errorf("%s: %w", line, err)
			}
		}
	}
	if length < 0 {
		return errors.New("a message has no Content-Length")
	}
	w.body = slices.Grow(w.body[:0], length)[:length]
	_, err = io.ReadFull(w.in, w.body)
	return err
}
