package frame

import (
	"bytes"
	"cmp"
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

	frame     Frame  // the frame so far
	head      []byte // its lines from earlier calls
	lineStart int    // where the unfinished line starts in head
	fields    []span
	inBody    bool
	length    int // the body's content-length, less what has been dropped of it
	err       error
}

// span is where a header line is in the head, without its ending.
type span struct{ start, colon, end int }

// Decode consumes p up to the end of the next frame, and returns that frame and the bytes consumed.
// If p ends first, it consumes all of it and the frame's Command is empty.
// The frame shares no memory with other frames, nor with p unless that is Room. An error is final: the stream has lost its framing.
func (d *Decoder) Decode(p []byte) (f Frame, n int, err error) {
	limits, rest := d.Limits.OrDefaults(), p
	if d.err == nil && !d.inBody {
		rest, d.err = d.readHead(rest, &limits)
	}
	if d.err == nil && d.inBody {
		rest, d.err = d.readBody(rest, &limits)
		if d.err == nil && !d.inBody {
			f, d.frame = d.frame, Frame{}
		}
	}
	return f, len(p) - len(rest), d.err
}

// Room gives the part of a body that is still to come, if its length is known.
// Bytes read into its start and then passed to Decode are not copied again.
func (d *Decoder) Room() []byte {
	if !d.inBody || d.frame.OmitLength || d.frame.TooLarge || d.err != nil {
		return nil
	}
	return d.frame.Body[len(d.frame.Body):d.length]
}

// readHead reads a head where it is in p. Only one that began in an earlier call is put together in d.head.
func (d *Decoder) readHead(p []byte, limits *Limits) (rest []byte, err error) {
	for len(p) > 0 && err == nil && !d.inBody {
		head, earlier := p, len(d.head)
		if earlier > 0 { // A line at a time, so that no body is copied with it.
			d.head = append(d.head, p[:cmp.Or(bytes.IndexByte(p, '\n')+1, len(p))]...)
			head = d.head
		}
		var end int
		if end, err = d.readLines(head, earlier, limits); end == 0 {
			if earlier == 0 && err == nil {
				d.head = append(d.head, p...)
			}
			p = p[len(head)-earlier:]
			continue
		}
		if p = p[end-earlier:]; d.frame.Command != "" { // If not, it was a heart-beat.
			err = d.endHead(head[:end], p, limits)
		}
		d.head, d.lineStart, d.fields = d.head[:0], 0, d.fields[:0]
	}
	return p, err
}

// readLines goes on from offset n of head. It gives the offset after the first empty line, or 0 if there is none yet.
func (d *Decoder) readLines(head []byte, n int, limits *Limits) (int, error) {
	for start := d.lineStart; ; start = n {
		i := bytes.IndexByte(head[n:], '\n')
		if i < 0 {
			if d.lineStart = start; len(head)-start-len("\r") > limits.MaxLine {
				return 0, lineTooLong(limits)
			}
			return 0, nil
		}
		end := n + i
		if n = end + 1; end > start && head[end-1] == '\r' {
			end--
		}
		line := head[start:end]
		var err error
		switch colon := bytes.IndexByte(line, ':'); {
		case len(line) == 0:
			return n, nil
		case len(line) > limits.MaxLine:
			err = lineTooLong(limits)
		case start == 0:
			err = d.readCommand(line)
		case len(d.fields) >= limits.MaxHeaders:
			err = fmt.Errorf("%w: the limit is %d", ErrTooManyHeaders, limits.MaxHeaders)
		case colon <= 0:
			err = fmt.Errorf("%w: a header line of %s is not name:value", ErrMalformed, d.frame.Command)
		default:
			d.fields = append(d.fields, span{start, start + colon, end})
			if string(line[:colon]) == contentLength && d.frame.OmitLength {
				err = d.readLength(line[colon+1:])
			}
		}
		if err != nil {
			return 0, err
		}
	}
}

func lineTooLong(limits *Limits) error {
	return fmt.Errorf("%w: the limit is %d bytes", ErrLineTooLong, limits.MaxLine)
}

func (d *Decoder) readCommand(line []byte) error {
	for _, command := range &commands {
		if string(line) == string(command) {
			d.frame.Command, d.frame.OmitLength = command, true
			return nil
		}
	}
	return fmt.Errorf("%w: %.40q is not a STOMP command", ErrMalformed, line)
}

func (d *Decoder) readLength(value []byte) error {
	value = d.unpad(value)
	length, err := strconv.ParseUint(view(value), 10, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return fmt.Errorf("%w: content-length %.40q is not a number", ErrMalformed, value)
	}
	d.frame.OmitLength, d.length = false, int(min(length, math.MaxInt))
	return nil
}

// unpad drops the spaces that the specification of 1.0 puts before values.
func (d *Decoder) unpad(value []byte) []byte {
	for len(value) > 0 && value[0] == ' ' && d.Version == V10 {
		value = value[1:]
	}
	return value
}

// view is text as a string, without a copy. Text must not change while the string is in use.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// endHead builds the header and makes room for the body, which starts at next.
func (d *Decoder) endHead(head, next []byte, limits *Limits) error {
	size := d.length
	if d.frame.OmitLength {
		size = max(bytes.IndexByte(next, 0), 0)
	}
	shared := 0
	if size <= maxSharedBody {
		shared = size
	}
	memory := make([]byte, len(head)+shared)
	copy(memory, head)
	d.frame.Body = memory[len(head):len(head)]
	if err := d.buildHeader(memory[:len(head)]); err != nil {
		return err
	}
	d.inBody = true
	if err := d.checkBody(size, limits); err != nil {
		return err
	}
	if size > shared && !d.frame.TooLarge {
		d.frame.Body = make([]byte, 0, size)
	}
	return nil
}

// buildHeader unescapes head in place and points the header into it. Nothing writes to head afterwards.
func (d *Decoder) buildHeader(head []byte) error {
	header := make(Header, len(d.fields))
	nextEscape := -1
	if d.frame.Command.escaping(d.Version) != V10 {
		nextEscape = bytes.IndexByte(head, '\\')
	}
	for i, at := range d.fields {
		name, value := head[at.start:at.colon], d.unpad(head[at.colon+1:at.end])
		if nextEscape >= 0 && nextEscape < at.end {
			nameLength, nameOK := unescape(name, d.Version)
			valueLength, valueOK := unescape(value, d.Version)
			if !nameOK || !valueOK {
				return fmt.Errorf("%w: header %.40q has an undefined escape", ErrMalformed, name)
			}
			name, value = name[:nameLength], value[:valueLength]
			if nextEscape = bytes.IndexByte(head[at.end:], '\\'); nextEscape >= 0 {
				nextEscape += at.end
			}
		}
		header[i].Name, header[i].Value = view(name), view(value)
	}
	d.frame.Header = header
	return nil
}

func (d *Decoder) checkBody(size int, limits *Limits) error {
	if size <= limits.MaxBody || d.frame.Command == Error && size <= minErrorBody {
		return nil
	}
	if limits.SkipLarge && d.frame.Command == Message {
		d.frame.Body, d.frame.TooLarge = nil, true
		return nil
	}
	return fmt.Errorf("%w: %s %.200q on %.200q is over the limit of %d bytes", ErrBodyTooLarge,
		d.frame.Command, d.frame.Header.Get("message-id"), d.frame.Header.Get("destination"), limits.MaxBody)
}

func (d *Decoder) readBody(p []byte, limits *Limits) (rest []byte, err error) {
	n := min(d.length-len(d.frame.Body), len(p))
	if d.frame.OmitLength {
		if n = bytes.IndexByte(p, 0); n < 0 {
			n = len(p)
		}
		if err := d.checkBody(len(d.frame.Body)+n, limits); err != nil {
			return p, err
		}
	}
	switch room := d.Room(); {
	case d.frame.TooLarge:
		d.length -= n
	case n > 0 && len(room) > 0 && &room[0] == &p[0]:
		d.frame.Body = d.frame.Body[:len(d.frame.Body)+n]
	default:
		d.frame.Body = append(d.frame.Body, p[:n]...)
	}
	switch {
	case n == len(p):
		return nil, nil
	case p[n] != 0:
		return p[n:], fmt.Errorf("%w: no NUL follows the bytes that content-length announced", ErrMalformed)
	}
	d.inBody = false
	return p[n+1:], nil
}
