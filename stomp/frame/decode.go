package frame

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unsafe"
)

const (
	// A body up to this size shares one allocation with its header. A larger one has its own,
	// so that keeping a header value does not keep the body.
	maxSharedBody = 1 << 10
	minErrorBody  = 64 << 10
)

// Decoder turns a stream, cut anywhere, into frames. It accepts LF and CRLF and skips heart-beats.
// The zero Decoder reads STOMP 1.2 within the default limits.
type Decoder struct {
	// Version chooses the escapes. It may change between frames.
	Version Version
	Limits  Limits

	frame  Frame  // the frame so far
	line   []byte // an unfinished line
	text   []byte // the names and values so far, unescaped, end to end
	ends   []int  // where each of them ends in text
	inBody bool
	length int // the body's content-length
	err    error
}

// Decode consumes p up to the end of the next frame, and returns that frame and the bytes consumed.
// If p ends first, it consumes all of it and the frame's Command is empty.
// The frame shares no memory with p or with other frames. An error is final: the stream has lost its framing.
func (d *Decoder) Decode(p []byte) (f Frame, n int, err error) {
	limits, rest := d.Limits.OrDefaults(), p
	if d.err == nil && !d.inBody {
		rest, d.err = d.readHead(rest, limits)
	}
	if d.err == nil && d.inBody {
		rest, d.err = d.readBody(rest, limits)
		if d.err == nil && !d.inBody {
			f, d.frame = d.frame, Frame{}
		}
	}
	return f, len(p) - len(rest), d.err
}

func (d *Decoder) readHead(p []byte, limits Limits) (rest []byte, err error) {
	for len(p) > 0 {
		end := bytes.IndexByte(p, '\n')
		if end < 0 {
			if len(d.line)+len(p)-len("\r") > limits.MaxLine {
				return p, lineTooLong(limits)
			}
			d.line = append(d.line, p...)
			return nil, nil
		}
		line := p[:end]
		if p = p[end+1:]; len(d.line) > 0 {
			line = append(d.line, line...)
			d.line = line[:0]
		}
		if last := len(line) - 1; last >= 0 && line[last] == '\r' {
			line = line[:last]
		}
		switch {
		case len(line) > limits.MaxLine:
			err = lineTooLong(limits)
		case d.frame.Command == "":
			err = d.readCommand(line)
		case len(line) == 0:
			return p, d.endHead(p, limits)
		case len(d.ends)/2 >= limits.MaxHeaders:
			err = fmt.Errorf("%w: the limit is %d", ErrTooManyHeaders, limits.MaxHeaders)
		default:
			err = d.readField(line)
		}
		if err != nil {
			break
		}
	}
	return p, err
}

func lineTooLong(limits Limits) error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrLineTooLong, limits.MaxLine)
}

func (d *Decoder) readCommand(line []byte) error {
	if len(line) == 0 { // a heart-beat
		return nil
	}
	for _, command := range &commands {
		if string(line) == string(command) {
			d.frame.Command, d.frame.OmitLength = command, true
			return nil
		}
	}
	return fmt.Errorf("%w: %.40q is not a STOMP command", ErrMalformed, line)
}

func (d *Decoder) readField(line []byte) error {
	colon := bytes.IndexByte(line, ':')
	if colon <= 0 {
		return fmt.Errorf("%w: a header line of %s is not name:value", ErrMalformed, d.frame.Command)
	}
	name, value := line[:colon], line[colon+1:]
	if d.Version == V10 { // Its specification pads values.
		value = bytes.TrimLeft(value, " ")
	}
	if d.frame.Command.escaping(d.Version) == V10 || bytes.IndexByte(line, '\\') < 0 {
		d.text = append(append(d.text, name...), value...)
		d.ends = append(d.ends, len(d.text)-len(value), len(d.text))
	} else {
		for _, escaped := range [...][]byte{name, value} {
			var ok bool
			if d.text, ok = appendUnescaped(d.text, escaped, d.Version); !ok {
				return fmt.Errorf("%w: header %.40q has an undefined escape", ErrMalformed, name)
			}
			d.ends = append(d.ends, len(d.text))
		}
	}
	if d.frame.OmitLength && string(name) == contentLength {
		length, err := strconv.ParseUint(string(value), 10, 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("%w: content-length %.40q is not a number", ErrMalformed, value)
		}
		d.frame.OmitLength, d.length = false, int(min(length, math.MaxInt))
	}
	return nil
}

// endHead builds the header and makes room for the body, which starts at next.
func (d *Decoder) endHead(next []byte, limits Limits) error {
	size := d.length
	if d.frame.OmitLength {
		size = max(bytes.IndexByte(next, 0), 0)
	}
	shared := 0
	if size <= maxSharedBody {
		shared = size
	}
	memory := make([]byte, len(d.text)+shared)
	// Nothing writes to this part of memory again: the body begins after it.
	text := unsafe.String(unsafe.SliceData(memory), copy(memory, d.text))
	header, start := make(Header, len(d.ends)/2), 0
	for i := range header {
		middle, end := d.ends[2*i], d.ends[2*i+1]
		header[i], start = Field{text[start:middle], text[middle:end]}, end
	}
	d.frame.Header, d.frame.Body = header, memory[len(text):len(text)]
	d.text, d.ends, d.inBody = d.text[:0], d.ends[:0], true
	if err := d.checkBody(size, limits); err != nil {
		return err
	}
	if size > shared {
		d.frame.Body = make([]byte, 0, size)
	}
	return nil
}

func (d *Decoder) checkBody(size int, limits Limits) error {
	if size <= limits.MaxBody || d.frame.Command == Error && size <= minErrorBody {
		return nil
	}
	return fmt.Errorf("%w: %s %.200q on %.200q is over the limit of %d bytes", ErrBodyTooLarge,
		d.frame.Command, d.frame.Header.Get("message-id"), d.frame.Header.Get("destination"), limits.MaxBody)
}

func (d *Decoder) readBody(p []byte, limits Limits) (rest []byte, err error) {
	n := min(d.length-len(d.frame.Body), len(p))
	if d.frame.OmitLength {
		if n = bytes.IndexByte(p, 0); n < 0 {
			n = len(p)
		}
		if err := d.checkBody(len(d.frame.Body)+n, limits); err != nil {
			return p, err
		}
	}
	d.frame.Body = append(d.frame.Body, p[:n]...)
	switch {
	case n == len(p):
		return nil, nil
	case p[n] != 0:
		return p[n:], fmt.Errorf("%w: no NUL follows the %d bytes that content-length announced", ErrMalformed, d.length)
	}
	d.inBody = false
	return p[n+1:], nil
}
