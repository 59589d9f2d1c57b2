package cli

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/stomp"
)

// stompWindow is how many receipts --lines keeps outstanding.
const stompWindow = 256

type stompSend struct {
	stompFlags
	contentType string
	omitLength  bool
	sources     []stompBodySource // each use of a body flag
}

type stompBodySource struct{ flag, value string }

func stompSendCommand() *cobra.Command {
	var s stompSend
	cmd := &cobra.Command{
		Use:   "send --url URL --destination D (--body TEXT | --body-file F | --stdin | --lines)",
		Short: "Send persistent messages",
		Long:  "Send persistent messages. The status is 0 only if the broker confirmed them all." + stompCredentialsHelp,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), cmd.InOrStdin()) },
	}
	s.register(cmd)
	source := func(flag string) func(string) error {
		return func(value string) error {
			if (flag == "stdin" || flag == "lines") && value != "true" {
				return errors.New("it takes no value")
			}
			s.sources = append(s.sources, stompBodySource{flag, value})
			return nil
		}
	}
	flags := cmd.Flags()
	flags.Func("body", "send this `text`", source("body"))
	flags.Func("body-file", "send this `file`, byte for byte", source("body-file"))
	flags.BoolFunc("stdin", "send all of standard input as one message", source("stdin"))
	flags.BoolFunc("lines", "send each line of standard input as a message", source("lines"))
	flags.StringVar(&s.contentType, "content-type", "", "the body's media type")
	flags.BoolVar(&s.omitLength, "omit-length", false, "send no content-length, so that JMS consumers get text")
	return cmd
}

func (s *stompSend) run(ctx context.Context, stdin io.Reader) (err error) {
	if len(s.sources) != 1 {
		return usagef("give exactly one of --body, --body-file, --stdin and --lines, once")
	}
	if err := s.check(); err != nil {
		return err
	}
	source := s.sources[0]
	body := []byte(source.value)
	switch source.flag {
	case "body-file":
		body, err = s.readFile(source.value)
	case "stdin":
		body, err = s.readBody(stdin)
	}
	if err != nil {
		return err
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if source.flag == "lines" {
		return s.sendLines(ctx, conn, stdin)
	}
	return s.patiently(ctx, func(ctx context.Context) error { return conn.Send(ctx, s.message(body)) })
}

func (s *stompSend) message(body []byte) stomp.Outgoing {
	return stomp.Outgoing{Destination: s.destination, Body: body, ContentType: s.contentType, Header: s.header, OmitLength: s.omitLength}
}

func (s *stompSend) readFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return s.readBody(file)
}

func (s *stompSend) readBody(r io.Reader) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r, int64(s.maxBody)+1))
	if len(body) > s.maxBody {
		return nil, s.tooLarge()
	}
	return body, err
}

func (s *stompSend) tooLarge() error {
	return fmt.Errorf("the body is over the limit of %d bytes; raise --max-body", s.maxBody)
}

// sendLines waits for receipts here and reads in another goroutine, so that a failure
// is reported even while standard input stays open and silent.
func (s *stompSend) sendLines(ctx context.Context, conn *stomp.Conn, stdin io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	receipts := make(chan *stomp.Receipt, stompWindow)
	var inputErr error
	go func() {
		defer close(receipts)
		inputErr = s.queueLines(ctx, conn, stdin, receipts)
	}()
	for confirmed := 0; ; confirmed++ {
		receipt, err := nextStompReceipt(conn, receipts)
		if receipt != nil {
			err = s.patiently(ctx, receipt.Wait)
		} else if err == nil {
			if err = inputErr; err == nil {
				return nil
			}
		}
		if err != nil {
			return fmt.Errorf("line %d: %w (lines confirmed before it: %d)", confirmed+1, err, confirmed)
		}
	}
}

// nextStompReceipt gives nil and no error at the end of input. What is queued comes before the connection's error.
func nextStompReceipt(conn *stomp.Conn, receipts <-chan *stomp.Receipt) (*stomp.Receipt, error) {
	select {
	case receipt := <-receipts:
		return receipt, nil
	case <-conn.Done():
	}
	select {
	case receipt := <-receipts:
		return receipt, nil
	default:
		return nil, conn.Err()
	}
}

func (s *stompSend) queueLines(ctx context.Context, conn *stomp.Conn, stdin io.Reader, receipts chan<- *stomp.Receipt) error {
	const byteOrderMark = "\uFEFF"
	lines := bufio.NewScanner(stdin)
	lines.Buffer(nil, s.maxBody+len(byteOrderMark+"\r\n"))
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			if isUTF16(line) {
				return errors.New("standard input is UTF-16; convert it to UTF-8")
			}
			line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		}
		if lines.Err() != nil { // The read failed, so this line may be cut short.
			break
		}
		receipt, err := conn.SendAsync(ctx, s.message(line))
		if err != nil {
			return err
		}
		select {
		case receipts <- receipt:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return s.tooLarge()
	}
	return lines.Err()
}
