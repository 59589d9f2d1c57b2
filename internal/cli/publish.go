package cli

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/hooklab/hooklab/internal/cloudevent"
	"github.com/hooklab/hooklab/payload"
	"github.com/hooklab/hooklab/problem"
)

const (
	firstPublishWait = 250 * time.Millisecond
	// A gateway that asks for more than longestPublishWait is not waited for.
	longestPublishWait = 30 * time.Second
)

func publishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish TYPE (BODY_FILE | - | --body JSON)",
		Short: "Publish an event to a running gateway",
		Long: `Publish an event, byte for byte, with the token of a source of type application.
While the gateway is away or busy, it tries again with the same key, which never makes a second event.`,
		Example: `  hooklab publish order.created order.json --consumer cus_1 --key order-1001 --token-env ORDERS_TOKEN`,
		Args:    cobra.RangeArgs(1, 2),
	}
	flags := cmd.Flags()
	text := flags.String("body", "", "the event's `JSON`, in place of a file")
	key := flags.String("key", "", "the Idempotency-Key (default: a new one, or a CloudEvent's own id)")
	consumer := flags.String("consumer", "", "the customer that the event belongs to")
	lines := flags.StringArray("header", nil, "a `'Name: value'` to send; may be repeated")
	retries := flags.Uint("retries", 4, "how often to try again")
	remote(cmd, func(g *gateway, args []string) error {
		if flags.Changed("body") == (len(args) == 2) {
			return usagef("give the body once: as a file, as - for standard input, or with --body")
		}
		header, err := sampleHeader(*lines)
		body := []byte(*text)
		if err == nil && len(args) == 2 {
			body, err = readExactly(cmd, args[1])
		}
		if err != nil {
			return err
		}
		body = bytes.TrimPrefix(body, []byte("\ufeff"))
		// An empty value, as from an unset variable, is sent for the gateway to refuse.
		if flags.Changed("consumer") {
			header.Add("Hooklab-Consumer", *consumer)
		}
		if flags.Changed("key") {
			header.Set("Idempotency-Key", *key)
		} else if event, _ := cloudevent.Parse(header, payload.New(body, header.Get("Content-Type"), "", 0)); event == nil && header["Idempotency-Key"] == nil {
			header.Set("Idempotency-Key", rand.Text())
		}
		answer, err := g.publish(args[0], body, header, *retries)
		if err != nil {
			return err
		}
		return g.show(answer)
	})
	_ = flags.MarkHidden("tenant") // the token decides
	return cmd
}

func (g *gateway) publish(eventType string, body []byte, header http.Header, retries uint) (gjson.Result, error) {
	for wait := firstPublishWait; ; wait, retries = min(2*wait, longestPublishWait), retries-1 {
		answer, err := g.callWith(http.MethodPost, apiPath("/publish/%s", eventType), body, header)
		p, refused := errors.AsType[*problem.Error](err)
		if !refused || p.Code != codeUnreachable && p.Status != http.StatusTooManyRequests && p.Status < http.StatusInternalServerError {
			return answer, err
		}
		if retries == 0 || p.RetryAfter > longestPublishWait {
			if key := header.Get("Idempotency-Key"); key != "" && p.Status != http.StatusTooManyRequests {
				p.Fix += fmt.Sprintf("\nThe event may have been stored. Repeat with --key %q, which makes no second one.", key)
			}
			return answer, p
		}
		select {
		case <-time.After(max(wait, p.RetryAfter)):
		case <-g.ctx.Done():
			return answer, g.ctx.Err()
		}
	}
}
