package admit

import "net/http"

// answer charges a large answer to its connection, since a client that reads slowly keeps all of it in memory.
type answer struct {
	http.ResponseWriter
	conn *conn
}

// Unwrap is for http.ResponseController.
func (a *answer) Unwrap() http.ResponseWriter { return a.ResponseWriter }

func (a *answer) Write(p []byte) (written int, err error) {
	if len(p) <= FreeBytes || !a.conn.is(served) {
		return a.ResponseWriter.Write(p)
	}
	// The cap keeps one answer from being too large for the room by itself.
	cost := min(int64(len(p)), a.conn.listener.limits.Waiting/2)
	a.conn.enter(answering, cost)
	defer a.conn.enter(served, -cost)
	for written < len(p) && err == nil {
		var n int
		n, err = a.ResponseWriter.Write(p[written:min(len(p), written+writeStep)])
		written += n
		a.conn.enter(answering, 0)
	}
	return written, err
}
