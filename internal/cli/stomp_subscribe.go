package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"syscall"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/stomp"
)

type stompSubscribe struct {
	stompFlags
	count  int
	ack    string
	asJSON bool
}

func stompSubscribeCommand() *cobra.Command {
	var s stompSubscribe
	cmd := &cobra.Command{
		Use:   "subscribe --url URL --destination D [--count N] [--ack MODE] [--json]",
		Short: "Write messages to standard output",
		Long:  "Write each message's body and a newline, and acknowledge it once it is written." + stompCredentialsHelp,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context(), cmd.OutOrStdout()) },
	}
	s.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&s.count, "count", 0, "stop after this many messages (default: when interrupted)")
	flags.StringVar(&s.ack, "ack", "", "client-individual (the default), client (the default on 1.0), or auto, which loses what is not written")
	flags.BoolVar(&s.asJSON, "json", false, "write a line of JSON with the headers and the body")
	return cmd
}

func (s *stompSubscribe) run(ctx context.Context, out io.Writer) error {
	switch mode := stomp.AckMode(s.ack); {
	case s.count < 0:
		return usagef("--count cannot be negative")
	case mode != "" && !mode.Valid():
		return usagef("--ack is %q; choose auto, client or client-individual", mode)
	case mode == stomp.AckClientIndividual && stomp.Version(s.version) == stomp.V10:
		return usagef("STOMP 1.0 has no client-individual; use --ack client, or a later --version")
	}
	if err := s.check(); err != nil {
		return err
	}
	conn, err := s.dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// With auto, a slow reader of standard output would otherwise overflow the subscription and lose messages.
	opts := stomp.SubscribeOptions{Ack: stomp.AckMode(s.ack), Prefetch: min(s.count, stomp.DefaultPrefetch), Header: s.header, Backpressure: true}
	if opts.Ack == "" && conn.Info().Version == stomp.V10 {
		opts.Ack = stomp.AckClient // Messages are acknowledged in order, so a cumulative ACK covers only written ones.
	}
	var sub *stomp.Subscription
	if err := s.patiently(ctx, func(ctx context.Context) (err error) {
		sub, err = conn.Subscribe(ctx, s.destination, opts)
		return err
	}); err != nil {
		return err
	}
	if err := s.copyMessages(ctx, sub, out); err != nil {
		return err
	}
	if err := s.patiently(context.WithoutCancel(ctx), conn.Disconnect); err != nil {
		return fmt.Errorf("disconnect: %w; messages already written may be delivered again", err)
	}
	return nil
}

func (s *stompSubscribe) copyMessages(ctx context.Context, sub *stomp.Subscription, out io.Writer) error {
	ctx, restore := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(ctx, restore) // A second signal ends the process, even in a blocked write.
	for written := 0; s.count == 0 || written < s.count; written++ {
		m, err := sub.Receive(ctx)
		switch {
		case err != nil && ctx.Err() == nil:
			return err
		case err != nil && s.count > 0:
			return fmt.Errorf("interrupted after %d of %d messages", written, s.count)
		case err != nil:
			return nil
		}
		if err := s.write(out, m); err != nil {
			return fmt.Errorf("write a message: %w", err)
		}
		if stomp.AckMode(s.ack) != stomp.AckAuto {
			if err := s.patiently(context.WithoutCancel(ctx), m.Ack); err != nil {
				return fmt.Errorf("acknowledge a message: %w", err)
			}
		}
	}
	return nil
}

// stompLine has the body as text if it is UTF-8, and in base64 if not.
type stompLine struct {
	Destination string            `json:"destination"`
	Headers     map[string]string `json:"headers"`
	Body        *string           `json:"body,omitempty"`
	BodyBase64  []byte            `json:"body_base64,omitempty"`
}

func (s *stompSubscribe) write(out io.Writer, m *stomp.Message) error {
	if !s.asJSON {
		_, err := out.Write(append(m.Body, '\n'))
		return err
	}
	line := stompLine{Destination: m.Destination(), Headers: maps.Collect(m.Header.All())}
	if utf8.Valid(m.Body) {
		line.Body = new(string(m.Body))
	} else {
		line.BodyBase64 = m.Body
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(line)
}
