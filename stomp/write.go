package stomp

import (
	"bytes"
	"context"
	"net"
	"runtime"
	"time"

	"github.com/hooklab/hooklab/stomp/session"
)

const (
	// largeBody is the size from which copying a body costs more than sharing a write saves.
	largeBody = 64 << 10
	// maxSpare is the largest write buffer kept for reuse.
	maxSpare = 4 << 20
	// lastWords is how long the reader gets, after a failed write, to find an ERROR that explains it.
	lastWords = time.Second
)

type writer struct {
	wake chan struct{} // says that there is output
	turn chan struct{} // full while somebody writes; it guards the rest

	batch     session.Batch
	unwritten []byte // what an interrupted sendInPlace left, which must go first
}

// flush has what is queued written.
func (c *Conn) flush() {
	select {
	case c.writer.wake <- struct{}{}:
	default:
	}
}

// writeLoop writes all that was queued during its last write in one go, which is what makes many callers cheap.
func (c *Conn) writeLoop() {
	for {
		select {
		case <-c.writer.wake:
		case <-c.done:
			return
		}
		runtime.Gosched() // Callers that one read of receipts has woken get to queue their frames for this write.
		if err := c.writeQueued(); err != nil {
			select {
			case <-c.done:
			case <-time.After(lastWords):
				c.fail(connectionLost(err))
			}
			return
		}
	}
}

// writeQueued keeps the turn if it fails, so that nothing follows a frame cut short.
func (c *Conn) writeQueued() error {
	w := &c.writer
	w.turn <- struct{}{}
	if len(w.unwritten) > 0 {
		if err := c.link.write(session.Batch{Data: w.unwritten}); err != nil {
			return err
		}
		w.unwritten = nil
	}
	c.mu.Lock()
	c.take()
	c.mu.Unlock()
	if len(w.batch.Data) > 0 {
		if err := c.link.write(w.batch); err != nil {
			return err
		}
	}
	if cap(w.batch.Data) > maxSpare {
		w.batch = session.Batch{}
	}
	<-w.turn
	return nil
}

// take moves the core's output to the writer's batch, with mu held. From here on, its frames may have reached the broker.
func (c *Conn) take() {
	c.batches++
	c.changed.broadcast()
	c.writer.batch = c.core.Output(time.Now(), c.writer.batch)
}

// interruptible gives the link's socket if a write to it can be cut short and go on later.
// One through TLS cannot, and Windows does not say how much of a cancelled write went out.
func interruptible(l link) *net.TCPConn {
	stream, _ := l.(streamLink)
	if socket, ok := stream.ReadWriter.(*net.TCPConn); ok && runtime.GOOS != "windows" {
		return socket
	}
	return nil
}

// sendInPlace writes a message from the caller's own memory. If ctx ends first, the rest is copied for writeLoop.
func (c *Conn) sendInPlace(ctx context.Context, socket *net.TCPConn, m *Outgoing, r session.Request) (*Receipt, error) {
	w := &c.writer
	select {
	case w.turn <- struct{}{}:
		defer func() { <-w.turn }()
	case <-ctx.Done():
		return nil, notSent(context.Cause(ctx))
	case <-c.done:
		return nil, notSent(c.Err())
	}
	receipt, gap, err := c.takeHead(ctx, m, r)
	if err != nil {
		return nil, notSent(err)
	}
	// Two writes, the first a whole number of blocks, measure twice as fast as one on Linux loopback.
	cut := largeBody - gap%largeBody
	first, second := net.Buffers{w.unwritten, w.batch.Data[:gap], m.Body[:cut]}, net.Buffers{m.Body[cut:], w.batch.Data[gap:]}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = socket.SetWriteDeadline(time.Unix(1, 0))
	})
	if _, err := first.WriteTo(socket); err == nil {
		_, _ = second.WriteTo(socket) // If the link has failed, writeLoop finds that when it writes the rest.
	}
	if !stop() {
		<-interrupted
		_ = socket.SetWriteDeadline(time.Time{})
	}
	if w.unwritten = bytes.Join(append(first, second...), nil); len(w.unwritten) > 0 {
		c.flush()
	}
	return receipt, nil
}

// takeHead queues a message without its body and takes the output, in which the body belongs at gap.
func (c *Conn) takeHead(ctx context.Context, m *Outgoing, r session.Request) (receipt *Receipt, gap int, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.admit(ctx, func() bool { return true }); err != nil {
		return nil, 0, err
	}
	id, gap, err := c.core.SendHead(m, r)
	if err != nil {
		return nil, 0, err
	}
	receipt = c.expect(id)
	c.take()
	return receipt, gap, nil
}
