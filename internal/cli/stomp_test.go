package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hooklab/hooklab/stomp/frame"
)

// stompPeer serves one connection: it confirms everything but a body of "refuse", and delivers messages on SUBSCRIBE.
// The function it returns waits for the connection's end, and gives the frames received with a command.
func stompPeer(t *testing.T, messages ...string) (url string, received func(frame.Command) []frame.Frame) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	var frames []frame.Frame
	done := make(chan struct{})
	go func() {
		defer close(done)
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		var decoder frame.Decoder
		for reader := bufio.NewReader(conn); ; {
			data, err := reader.ReadBytes(0)
			if err != nil {
				return
			}
			if f, _, _ := decoder.Decode(data); f.Command != "" {
				frames = append(frames, f)
				answerStompFrame(conn, f, messages)
			}
		}
	}()
	return "stomp://" + listener.Addr().String(), func(command frame.Command) []frame.Frame {
		<-done
		return slices.DeleteFunc(slices.Clone(frames), func(f frame.Frame) bool { return f.Command != command })
	}
}

func answerStompFrame(w io.Writer, f frame.Frame, messages []string) {
	switch offer := f.Header.Get("accept-version"); {
	case f.Command == frame.Connect:
		fmt.Fprintf(w, "CONNECTED\nversion:%s\n\n\x00", offer[len(offer)-3:])
	case string(f.Body) == "refuse":
		fmt.Fprint(w, "ERROR\nmessage:no thanks\n\n\x00")
	case string(f.Body) != "ignore" && f.Header.Get("receipt") != "":
		fmt.Fprintf(w, "RECEIPT\nreceipt-id:%s\n\n\x00", f.Header.Get("receipt"))
	}
	if f.Command == frame.Subscribe {
		for i, body := range messages {
			fmt.Fprintf(w, "MESSAGE\nsubscription:%s\ndestination:/q\nmessage-id:%d\nack:%[2]d\nack:forged\n\n%s\x00", f.Header.Get("id"), i, body)
		}
	}
}

func runStomp(t *testing.T, stdin io.Reader, stdout io.Writer, verb, url string, flags ...string) (status int, stderr string) {
	var errs strings.Builder
	status = Run(t.Context(), append([]string{"stomp", verb, "--url", url, "--destination", "/q"}, flags...), stdin, stdout, &errs)
	return status, errs.String()
}

// stompUnreadInput fails the test if it is read: a real standard input that stays open would hang there.
type stompUnreadInput struct{ t *testing.T }

func (u stompUnreadInput) Read([]byte) (int, error) {
	u.t.Error("standard input was read")
	return 0, io.EOF
}

func TestStompSendEachBodyFlag(t *testing.T) {
	t.Setenv("STOMP_LOGIN", "me")
	t.Setenv("STOMP_PASSCODE", "pw")
	const raw = "\uFEFFa\x00\r\n\nb"
	file := filepath.Join(t.TempDir(), "body")
	if err := os.WriteFile(file, []byte(raw), 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, want := range map[string][]string{
		"--body=text": {"text"}, "--body=": {""}, "--body-file=" + file: {raw}, "--stdin": {raw}, "--lines": {"a\x00", "", "b"},
	} {
		var stdin io.Reader = strings.NewReader(raw)
		if strings.HasPrefix(flag, "--body") {
			stdin = stompUnreadInput{t}
		}
		url, received := stompPeer(t)
		if status, stderr := runStomp(t, stdin, io.Discard, "send", url, flag, "--header", "a: b:c"); status != exitOK {
			t.Fatalf("%s: status %d, %s", flag, status, stderr)
		}
		sentAs := func(f frame.Frame, body string) bool {
			return string(f.Body) == body && f.Header.Get("persistent") == "true" && f.Header.Get("a") == "b:c"
		}
		login := received(frame.Connect)[0].Header
		if got := received(frame.Send); !slices.EqualFunc(got, want, sentAs) || login.Get("login") != "me" || login.Get("passcode") != "pw" {
			t.Errorf("%s: sent %+v after %q, want %q", flag, got, login, want)
		}
	}
}

func TestStompWrongUsage(t *testing.T) {
	sources := []string{"--body=x", "--body-file=" + filepath.Join(t.TempDir(), "missing"), "--stdin", "--lines"}
	cases := [][]string{
		{"send"}, {"send", "--stdin=false"}, {"send", "--stdin", "--version=2"}, {"send", "--stdin", "--ca=ca.pem"},
		{"send", "--stdin", "--url=stomp://me:secret@127.0.0.1"}, {"send", "--stdin", "--url=127.0.0.1"},
		{"send", "--stdin", "--destination="}, {"send", "--stdin", "--header=x"},
		{"subscribe", "--ack=never"}, {"subscribe", "--count=-1"}, {"subscribe", "--version=1.0", "--ack=client-individual"},
	}
	for _, first := range sources {
		for _, second := range sources {
			cases = append(cases, []string{"send", first, second})
		}
	}
	url, _ := stompPeer(t)
	for _, args := range cases {
		if status, stderr := runStomp(t, stompUnreadInput{t}, io.Discard, args[0], url, args[1:]...); status != exitUsage || strings.Contains(stderr, "secret") {
			t.Errorf("%q: status %d, %s", args, status, stderr)
		}
	}
}

func TestStompSendFailsWhileInputStaysOpen(t *testing.T) {
	for _, c := range []struct{ input, flags, want string }{
		{"a\nrefuse\nb\n", "--lines", `line 2: outcome unknown: the broker sent ERROR "no thanks" (lines confirmed before it: 1)`},
		{"ignore\n", "--lines --timeout=1s", "line 1: outcome unknown: the broker did not answer in 1s"},
		{"a\n" + strings.Repeat("x", 20), "--lines --max-body=4", "line 2: the body is over the limit of 4 bytes"},
		{"12345", "--stdin --max-body=4", "raise --max-body"},
		{"\xff\xfea\x00\n\x00", "--lines", "UTF-16"},
	} {
		silent, open := io.Pipe()
		url, _ := stompPeer(t)
		status, stderr := runStomp(t, io.MultiReader(strings.NewReader(c.input), silent), io.Discard, "send", url, strings.Fields(c.flags)...)
		if open.Close(); status != exitFailure || !strings.Contains(stderr, c.want) {
			t.Errorf("%q: status %d, %s", c.input, status, stderr)
		}
	}
}

func TestStompSubscribe(t *testing.T) {
	const asJSON = `{"destination":"/q","headers":{"ack":"0","destination":"/q","message-id":"0","subscription":"sub-1"},"body":"<a>\nb"}
{"destination":"/q","headers":{"ack":"1","destination":"/q","message-id":"1","subscription":"sub-1"},"body_base64":"/w=="}
`
	for _, c := range []struct {
		flag, mode, output string
		acks               int
	}{
		{"--json", "client-individual", asJSON, 2},
		{"--version=1.1", "client-individual", "<a>\nb\n\xff\n", 2},
		{"--version=1.0", "client", "<a>\nb\n\xff\n", 2},
		{"--ack=auto", "auto", "<a>\nb\n\xff\n", 0},
	} {
		url, received := stompPeer(t, "<a>\nb", "\xff", "not asked for")
		var stdout bytes.Buffer
		status, stderr := runStomp(t, nil, &stdout, "subscribe", url, "--count=2", c.flag)
		if status != exitOK || stdout.String() != c.output || len(received(frame.Ack)) != c.acks || received(frame.Subscribe)[0].Header.Get("ack") != c.mode {
			t.Errorf("%s: status %d, %s; wrote %q; ACKs %+v", c.flag, status, stderr, stdout.String(), received(frame.Ack))
		}
	}
}

// stompFullDisk takes one write.
type stompFullDisk struct{ full bool }

func (d *stompFullDisk) Write(p []byte) (int, error) {
	if d.full {
		return 0, errors.New("disk full")
	}
	d.full = true
	return len(p), nil
}

func TestStompSubscribeAcksOnlyWhatItWrote(t *testing.T) {
	url, received := stompPeer(t, "a", "b", "c")
	status, stderr := runStomp(t, nil, &stompFullDisk{}, "subscribe", url)
	if acks := received(frame.Ack); status != exitFailure || !strings.Contains(stderr, "disk full") || len(acks) != 1 || acks[0].Header.Get("id") != "0" {
		t.Errorf("status %d, %s; ACKs %+v", status, stderr, acks)
	}
}
