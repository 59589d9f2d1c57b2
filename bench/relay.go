package main

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
)

// relayCommand makes this program the relay, in a process of its own.
const relayCommand = "relay"

// relayed measures the ceiling for a gateway built on net/http.
func relayed(l load) round {
	return func(ctx context.Context, b *bench) (result, error) {
		self, err := os.Executable()
		if err != nil {
			return nil, err
		}
		got, err := traffic{load: l}.drive(ctx, b, func(r *receiver) (*process, error) {
			return b.start(ctx, self, relayCommand, r.URL+"/0")
		})
		// Its memory is mostly this program's, and says nothing.
		delete(got, idleMemory)
		delete(got, peakMemory)
		return got, err
	}
}

// relay answers each request, signs its body and posts that on. It stores nothing.
func relay(ctx context.Context, target string, out io.Writer) error {
	const senders = 64
	queue := make(chan []byte, 4096)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
	for range senders {
		go func() {
			for body := range queue {
				if err := forward(client, target, body); err != nil {
					fmt.Fprintln(os.Stderr, err)
				}
			}
		}()
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { listener.Close() })
	fmt.Fprintf(out, "The relay is listening on http://%s\n", listener.Addr())
	err = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			queue <- body
			w.WriteHeader(http.StatusAccepted)
		}
	}))
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

func forward(client *http.Client, target string, body []byte) error {
	req, err := http.NewRequest(http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(githubSecret))
	mac.Write(body)
	req.Header.Set("Webhook-Signature", "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
