package frame_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/stomp/frame"
)

var versions = []frame.Version{frame.V10, frame.V11, frame.V12}

func header(pairs ...string) (h frame.Header) {
	for pair := range slices.Chunk(pairs, 2) {
		h.Add(pair[0], pair[1])
	}
	return h
}

// decode feeds the pieces in turn, and spoils each afterwards, as a reused read buffer would.
func decode(d frame.Decoder, pieces ...[]byte) (frames []frame.Frame, err error) {
	for _, piece := range pieces {
		buffer := bytes.Clone(piece)
		for rest := buffer; len(rest) > 0; {
			f, n, err := d.Decode(rest)
			if err != nil {
				return frames, err
			}
			if rest = rest[n:]; f.Command != "" {
				frames = append(frames, f)
			}
		}
		clear(buffer)
	}
	return frames, nil
}

func byteByByte(stream []byte) [][]byte { return slices.Collect(slices.Chunk(stream, 1)) }

// same compares frames, apart from the content-length that Append adds.
func same(a, b frame.Frame) bool {
	withoutLength := func(h frame.Header) frame.Header {
		return slices.DeleteFunc(slices.Clone(h), func(f frame.Field) bool { return f.Name == "content-length" })
	}
	return a.Command == b.Command && bytes.Equal(a.Body, b.Body) && a.OmitLength == b.OmitLength &&
		slices.Equal(withoutLength(a.Header), withoutLength(b.Header))
}

func TestDecode(t *testing.T) {
	for name, c := range map[string]struct {
		version frame.Version
		wire    string
		header  frame.Header
		body    string
	}{
		"CRLF and heart-beats":  {frame.V12, "\n\r\n\nMESSAGE\r\na:1\r\n\r\nx\r\n\x00\r\n", header("a", "1"), "x\r\n"},
		"no header":             {frame.V12, "MESSAGE\n\n\x00", nil, ""},
		"binary body":           {frame.V12, "MESSAGE\ncontent-length:3\n\n\x00\n\x00\x00", header("content-length", "3"), "\x00\n\x00"},
		"first length wins":     {frame.V12, "MESSAGE\ncontent-length:1\ncontent-length:x\n\na\x00", header("content-length", "1", "content-length", "x"), "a"},
		"1.2 escapes":           {frame.V12, "MESSAGE\na\\cb:\\r\\n\\c\\\\n\nc:d\ne:\\c\n\n\x00", header("a:b", "\r\n:\\n", "c", "d", "e", ":"), ""},
		"1.1 escapes":           {frame.V11, "MESSAGE\na:\\n\\c\\\\\n\n\x00", header("a", "\n:\\"), ""},
		"1.0 has no escapes":    {frame.V10, "MESSAGE\na:\\c\\t\n\n\x00", header("a", `\c\t`), ""},
		"1.0 pads values":       {frame.V10, "MESSAGE\na: 1\ncontent-length: 1\n\nx\x00", header("a", "1", "content-length", "1"), "x"},
		"1.1 keeps spaces":      {frame.V11, "MESSAGE\na: 1 \n\n\x00", header("a", " 1 "), ""},
		"raw colon and nothing": {frame.V12, "MESSAGE\na:1:2\nb:\n\n\x00", header("a", "1:2", "b", ""), ""},
		"CONNECTED is literal":  {frame.V12, "CONNECTED\na:\\c\\t\n\n\x00", header("a", `\c\t`), ""},
	} {
		for _, pieces := range [][][]byte{{[]byte(c.wire)}, byteByByte([]byte(c.wire))} {
			got, err := decode(frame.Decoder{Version: c.version}, pieces...)
			if err != nil || len(got) != 1 || !slices.Equal(got[0].Header, c.header) || string(got[0].Body) != c.body {
				t.Errorf("%s, in %d pieces: %+v, %v", name, len(pieces), got, err)
			}
		}
	}
}

func TestDecodeRefuses(t *testing.T) {
	const atLimit = "a:4567890123456789012345678901234567890" + "1"
	for wire, want := range map[string]error{
		"HTTP/1.1 400 Bad Request\r\n":                      frame.ErrMalformed,
		"message\n":                                         frame.ErrMalformed,
		"MESSAGE\nno colon\n":                               frame.ErrMalformed,
		"MESSAGE\n:no name\n":                               frame.ErrMalformed,
		"MESSAGE\na:\\t\n\n":                                frame.ErrMalformed,
		"MESSAGE\na:\\r\n\n":                                frame.ErrMalformed,
		"MESSAGE\na:b\\\n\n":                                frame.ErrMalformed,
		"MESSAGE\ncontent-length:-1\n":                      frame.ErrMalformed,
		"MESSAGE\ncontent-length:\n":                        frame.ErrMalformed,
		"MESSAGE\ncontent-length:1\n\nab":                   frame.ErrMalformed,
		"MESSAGE\n" + atLimit + "\r\nb:\n\n1234\x00":        nil,
		"MESSAGE\n" + atLimit + "x\n":                       frame.ErrLineTooLong,
		"MESSAGE\n" + atLimit + "xx":                        frame.ErrLineTooLong,
		"MESSAGE\na:\nb:\nc:\n":                             frame.ErrTooManyHeaders,
		"MESSAGE\ncontent-length:5\n\n":                     frame.ErrBodyTooLarge,
		"MESSAGE\ncontent-length:99999999999999999999\n\n":  frame.ErrBodyTooLarge,
		"MESSAGE\n\n12345":                                  frame.ErrBodyTooLarge,
		"ERROR\n\nthe reason gets through all the same\x00": nil,
	} {
		d := frame.Decoder{Version: frame.V11, Limits: frame.Limits{MaxLine: len(atLimit), MaxHeaders: 2, MaxBody: 4}}
		_, whole := decode(d, []byte(wire))
		_, split := decode(d, byteByByte([]byte(wire))...)
		if !errors.Is(whole, want) || !errors.Is(split, want) {
			t.Errorf("%q: %v, and byte by byte %v; want %v", wire, whole, split, want)
		}
	}
}

func TestAnErrorIsFinal(t *testing.T) {
	var d frame.Decoder
	_, _, first := d.Decode([]byte("NONSENSE\n"))
	if f, _, err := d.Decode([]byte("MESSAGE\n\n\x00")); first == nil || !errors.Is(err, first) || f.Command != "" {
		t.Errorf("after %v: %+v, %v", first, f, err)
	}
}

func TestFirstOfRepeatedHeadersWins(t *testing.T) {
	h := header("a", "1", "b", "", "a", "2")
	if all := maps.Collect(h.All()); h.Get("a") != "1" || !maps.Equal(all, map[string]string{"a": "1", "b": ""}) {
		t.Errorf("Get gives %q, All %q", h.Get("a"), all)
	}
}

func TestChangingABodyLeavesItsHeader(t *testing.T) {
	got, _ := decode(frame.Decoder{}, []byte("MESSAGE\na:1\n\nbody\x00"))
	clear(got[0].Body[:cap(got[0].Body)])
	if got[0].Header.Get("a") != "1" {
		t.Errorf("header %q", got[0].Header)
	}
}

func TestBodyReadIntoRoom(t *testing.T) {
	var d frame.Decoder
	_, _, _ = d.Decode([]byte("MESSAGE\ncontent-length:6\n\nab"))
	room := d.Room()
	_, _, _ = d.Decode(room[:copy(room, "cde")])
	if f, _, err := d.Decode([]byte("f\x00")); len(room) != 4 || string(f.Body) != "abcdef" || d.Room() != nil {
		t.Errorf("room for %d, then %q, %v", len(room), f.Body, err)
	}
}

func TestAppend(t *testing.T) {
	send := func(pairs ...string) frame.Frame {
		return frame.Frame{Command: frame.Send, Header: header(pairs...), OmitLength: true}
	}
	for _, c := range []struct {
		version frame.Version
		frame   frame.Frame
		wire    string // empty if refused
	}{
		{frame.V12, send("a:b", "\r\n:\\"), "SEND\na\\cb:\\r\\n\\c\\\\\n\n\x00"},
		{frame.V11, send("a", "\n:\\"), "SEND\na:\\n\\c\\\\\n\n\x00"},
		{frame.V10, send("a", ":\\"), "SEND\na::\\\n\n\x00"},
		{frame.V12, frame.Frame{Command: frame.Connect, Header: header("passcode", ":\\")}, "CONNECT\npasscode::\\\n\n\x00"},
		{frame.V12, frame.Frame{Command: frame.Send, Header: header("content-length", "9"), Body: []byte{0}}, "SEND\ncontent-length:1\n\n\x00\x00"},
		{frame.V12, frame.Frame{Command: frame.Connect, Header: header("passcode", "secret\nlogin:root")}, ""},
		{frame.V12, frame.Frame{Command: frame.Send, Body: []byte{0}, OmitLength: true}, ""},
		{frame.V12, frame.Frame{Command: frame.Ack, Body: []byte("x")}, ""},
		{frame.V12, frame.Frame{Command: "SEND\n"}, ""},
		{frame.V12, send("a", "secret\x00"), ""},
		{frame.V12, send("", "1"), ""},
		{frame.V11, send("a", "secret\r"), ""},
		{frame.V10, send("a", "secret\nb:2"), ""},
		{frame.V10, send("a:b", "1"), ""},
		{"2.0", send(), ""},
	} {
		got, err := frame.Append([]byte("before"), &c.frame, c.version)
		if string(got) != "before"+c.wire || errors.Is(err, frame.ErrUnencodable) != (c.wire == "") || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s %+v: %q, %v; want %q", c.version, c.frame, got, err, c.wire)
		}
	}
}

// randomStream gives frames that v can carry, and their bytes with heart-beats between.
func randomStream(t *testing.T, random *rand.Rand, v frame.Version) (frames []frame.Frame, stream []byte) {
	text := func(alphabet string, length int) string {
		out := make([]byte, length)
		for i := range out {
			out[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(out)
	}
	alphabet := map[frame.Version]string{frame.V10: "ncr\\\xc3", frame.V11: "ncr\\\xc3 :\n", frame.V12: "ncr\\\xc3 :\n\r"}[v]
	for range 1 + random.IntN(3) {
		f := frame.Frame{Command: frame.Message, OmitLength: random.IntN(2) == 0}
		for range random.IntN(5) {
			f.Header.Add(text(alphabet, 1+random.IntN(3)), text(alphabet, random.IntN(8)))
		}
		size := []int{0, 1, 7, 7, 30, 1025}[random.IntN(6)]
		if f.Body = []byte(text("x\r\n\x00", size)); f.OmitLength {
			f.Body = []byte(text("x\r\n", size))
		}
		var err error
		if stream, err = frame.Append(stream, &f, v); err != nil {
			t.Fatal(err)
		}
		frames, stream = append(frames, f), append(stream, []string{"", "\n", "\r\n\n"}[random.IntN(3)]...)
	}
	return frames, stream
}

func TestRoundTripAtEverySplit(t *testing.T) {
	for seed := range uint64(60) {
		v := versions[seed%3]
		want, stream := randomStream(t, rand.New(rand.NewPCG(seed, 0)), v)
		splits := [][][]byte{byteByByte(stream)}
		for cut := range len(stream) {
			splits = append(splits, [][]byte{stream[:cut], stream[cut:]})
		}
		for _, pieces := range splits {
			if got, err := decode(frame.Decoder{Version: v}, pieces...); err != nil || !slices.EqualFunc(got, want, same) {
				t.Fatalf("seed %d, first piece %q: %+v, %v; want %+v", seed, pieces[0], got, err, want)
			}
		}
	}
}

func TestSmallFrameTakesTwoAllocations(t *testing.T) {
	wire := []byte("MESSAGE\nmessage-id:a\\cb\ndestination:/queue/a\ncontent-length:256\n\n" + strings.Repeat("x", 256) + "\x00")
	var d frame.Decoder
	if n := testing.AllocsPerRun(100, func() { _, _, _ = d.Decode(wire) }); n > 2 {
		t.Errorf("%v allocations", n)
	}
}

// FuzzDecode checks that the result does not depend on how the input is cut, and that it survives a round trip.
func FuzzDecode(f *testing.F) {
	f.Add([]byte("\nMESSAGE\r\na\\c:\\n\ncontent-length:2\n\n\x00x\x00RECEIPT\nreceipt-id: 1\n\n\x00"), uint8(2), uint8(3))
	f.Add([]byte("CONNECTED\nversion:1.1\n\n\x00ERROR\nmessage:no\n\nbody\x00"), uint8(0), uint8(0))
	f.Fuzz(func(t *testing.T, stream []byte, version, pieceSize uint8) {
		v := versions[version%3]
		d := frame.Decoder{Version: v, Limits: frame.Limits{MaxLine: 64, MaxHeaders: 8, MaxBody: 64}}
		whole, wholeErr := decode(d, stream)
		split, splitErr := decode(d, slices.Collect(slices.Chunk(stream, 1+int(pieceSize)))...)
		if !slices.EqualFunc(whole, split, same) || (wholeErr == nil) != (splitErr == nil) {
			t.Fatalf("whole: %+v, %v; split: %+v, %v", whole, wholeErr, split, splitErr)
		}
		for _, want := range whole {
			if wire, err := frame.Append(nil, &want, v); err == nil && want.Command == frame.Message {
				if got, err := decode(frame.Decoder{Version: v}, wire); err != nil || len(got) != 1 || !same(got[0], want) {
					t.Fatalf("%+v came back as %+v, %v", want, got, err)
				}
			}
		}
	})
}

func TestSkipLargeAtEverySplit(t *testing.T) {
	const stream = "MESSAGE\ncontent-length:5\n\n1\x00345\x00MESSAGE\n\n12345\x00MESSAGE\ncontent-length:4\n\n1234\x00"
	for cut := range len(stream) {
		d := frame.Decoder{Limits: frame.Limits{MaxBody: 4, SkipLarge: true}}
		var got string
		for _, p := range [][]byte{[]byte(stream[:cut]), []byte(stream[cut:])} {
			for len(p) > 0 {
				f, n, err := d.Decode(p)
				if err != nil {
					t.Fatalf("cut at %d: %v", cut, err)
				}
				if p = p[n:]; f.Command != "" {
					got += fmt.Sprintf("%t:%s ", f.TooLarge, f.Body)
				}
			}
		}
		if got != "true: true: false:1234 " {
			t.Errorf("cut at %d: got %s", cut, got)
		}
	}
}
