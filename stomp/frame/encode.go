package frame

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// Append appends f to dst as version v writes it. On an error it returns dst as it was.
//
// It writes content-length itself, for SEND, MESSAGE and ERROR, and skips any in f.Header.
// Text that v cannot escape is refused, so that no value can turn into another header or frame.
func Append(dst []byte, f *Frame, v Version) ([]byte, error) {
	out, err := AppendHead(dst, f, v)
	if err != nil {
		return dst, err
	}
	return append(append(slices.Grow(out, len(f.Body)+1), f.Body...), 0), nil
}

// AppendHead is Append without the body and the NUL after it, for a caller that writes those itself.
func AppendHead(dst []byte, f *Frame, v Version) ([]byte, error) {
	switch {
	case !v.Valid():
		return dst, fmt.Errorf("a frame of version %q %w", v, ErrUnencodable)
	case !slices.Contains(commands[:], f.Command):
		return dst, fmt.Errorf("the command %q %w", f.Command, ErrUnencodable)
	case len(f.Body) > 0 && !f.Command.carriesBody():
		return dst, fmt.Errorf("a body %w in %s", ErrUnencodable, f.Command)
	case f.OmitLength && bytes.IndexByte(f.Body, 0) >= 0:
		return dst, fmt.Errorf("a body with a NUL byte %w without content-length", ErrUnencodable)
	}
	names, values := escapesOf(f.Command.escaping(v))
	out := append(append(dst, f.Command...), '\n')
	for _, field := range f.Header {
		if field.Name == contentLength {
			continue
		}
		var nameOK, valueOK bool
		out, nameOK = names.append(out, field.Name)
		out, valueOK = values.append(append(out, ':'), field.Value)
		if !nameOK || field.Name == "" {
			return dst, fmt.Errorf("the header name %q %w in a STOMP %s %s", field.Name, ErrUnencodable, v, f.Command)
		}
		if !valueOK { // The value may be a secret, so it is not quoted.
			return dst, fmt.Errorf("header %q has a line break or NUL, which %w in a STOMP %s %s", field.Name, ErrUnencodable, v, f.Command)
		}
		out = append(out, '\n')
	}
	if f.Command.carriesBody() && !f.OmitLength {
		out = append(out, contentLength+":"...)
		out = append(strconv.AppendInt(out, int64(len(f.Body)), 10), '\n')
	}
	return append(out, '\n'), nil
}
