package stomp_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/hooklab/hooklab/stomp/frame"
)

// peerVariable makes the test binary serve as the benchmarks' peer, so that its work is another process's.
const peerVariable = "STOMP_BENCHMARK_PEER"

// startPeer gives the address of a broker that does next to nothing.
func startPeer(tb testing.TB) (address string) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), peerVariable+"=1"), os.Stderr
	stdin, err := cmd.StdinPipe()
	check(tb, err)
	stdout, err := cmd.StdoutPipe()
	check(tb, err)
	check(tb, cmd.Start())
	tb.Cleanup(func() {
		stdin.Close()
		check(tb, cmd.Wait())
	})
	_, err = fmt.Fscanln(stdout, &address)
	check(tb, err)
	return address
}

func check(tb testing.TB, err error) {
	if err != nil {
		tb.Helper()
		tb.Fatal(err)
	}
}

// servePeer serves until standard input ends.
func servePeer() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				log.Fatal(err)
			}
			go answer(conn)
		}
	}()
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// answer confirms what asks for it, and floods a subscription with as many messages as its header "count" says.
// It splits frames at NUL and searches only their heads, so that it is never the slower side.
func answer(conn net.Conn) {
	defer conn.Close()
	buffer := make([]byte, 256<<10)
	var head, out []byte
	for {
		n, err := conn.Read(buffer)
		if err != nil {
			return
		}
		for data, ended := buffer[:n], false; len(data) > 0; {
			var part []byte
			part, data, ended = bytes.Cut(data, []byte{0})
			if head = append(head, part[:min(len(part), 512-len(head))]...); ended {
				out, head = reply(conn, out, bytes.TrimLeft(head, "\n")), head[:0]
			}
		}
		if len(out) > 0 {
			if _, err := conn.Write(out); err != nil {
				return
			}
			out = out[:0]
		}
	}
}

func reply(conn net.Conn, out, head []byte) []byte {
	value := func(prefix string) []byte {
		_, rest, _ := bytes.Cut(head, []byte(prefix))
		value, _, _ := bytes.Cut(rest, []byte{'\n'})
		return value
	}
	if bytes.HasPrefix(head, []byte("CONNECT\n")) {
		return append(out, "CONNECTED\nversion:1.2\n\n\x00"...)
	}
	if id := value("\nreceipt:"); len(id) > 0 {
		out = append(append(append(out, "RECEIPT\nreceipt-id:"...), id...), "\n\n\x00"...)
	}
	if bytes.HasPrefix(head, []byte("SUBSCRIBE\n")) {
		count, _ := strconv.Atoi(string(value("\ncount:")))
		size, _ := strconv.Atoi(string(value("\nsize:")))
		_, _ = conn.Write(out) // A failure ends the next read.
		go flood(conn, encodedMessage(string(value("\nid:")), size), count)
		return out[:0]
	}
	return out
}

func flood(conn net.Conn, message []byte, count int) {
	perWrite := max(256<<10/len(message), 1)
	block := bytes.Repeat(message, perWrite)
	for ; count > 0; count -= perWrite {
		if _, err := conn.Write(block[:min(count, perWrite)*len(message)]); err != nil {
			return
		}
	}
}

// encodedMessage has eight headers with content-length, one of them with escapes as ActiveMQ's ids have.
func encodedMessage(subscription string, size int) []byte {
	message, err := frame.Append(nil, &frame.Frame{Command: frame.Message, Body: payload(size), Header: frame.Header{
		{Name: "subscription", Value: subscription},
		{Name: "destination", Value: "/queue/orders"},
		{Name: "message-id", Value: "ID:broker-37121-1798913733046-1:3:-1:1:42"},
		{Name: "content-type", Value: "application/json"},
		{Name: "persistent", Value: "true"},
		{Name: "priority", Value: "4"},
		{Name: "timestamp", Value: "1798913733046"},
	}}, frame.V12)
	if err != nil {
		log.Fatal(err)
	}
	return message
}

func payload(size int) []byte { return bytes.Repeat([]byte{'x'}, size) }
