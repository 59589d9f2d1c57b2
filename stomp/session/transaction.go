package session

import (
	"fmt"

	"github.com/hooklab/hooklab/stomp/frame"
)

type transaction struct{ staged []*Delivery }

func (tx *transaction) stage(d *Delivery) {
	d.stagedIn = tx
	d.sub.staged++
	tx.staged = append(tx.staged, d)
}

// within gives the open transaction of that id, or nil for "".
func (s *Session) within(id string) (*transaction, error) {
	if err := s.usable(); err != nil || id == "" {
		return nil, err
	}
	if tx := s.transactions[id]; tx != nil {
		return tx, nil
	}
	return nil, fmt.Errorf("%w: %q", ErrNoTransaction, id)
}

var errNoTransactionID = fmt.Errorf("%w: the transaction id is empty", ErrInvalid)

// Begin queues a BEGIN. The id is free again after Commit or Abort.
func (s *Session) Begin(id string, confirm bool) (Receipt, error) {
	switch err := s.usable(); {
	case err != nil:
		return 0, err
	case id == "":
		return 0, errNoTransactionID
	case s.transactions[id] != nil:
		return 0, fmt.Errorf("%w: transaction %q is open", ErrIDInUse, id)
	case len(s.transactions) >= s.config.MaxTransactions:
		return 0, fmt.Errorf("%w: %d transactions are open", ErrCapacity, len(s.transactions))
	}
	receipt, err := s.queue(s.start(frame.Begin, field("transaction", id)), nil, confirm)
	if err == nil {
		s.transactions[id] = &transaction{}
	}
	return receipt, err
}

// Commit queues a COMMIT and settles the messages staged.
// ActiveMQ commits what is left of a transaction after refusing one of its frames, so wait for their receipts first.
func (s *Session) Commit(id string, confirm bool) (Receipt, error) {
	return s.finish(frame.Commit, id, confirm)
}

// Abort queues an ABORT. The messages staged can be settled again.
func (s *Session) Abort(id string, confirm bool) (Receipt, error) {
	return s.finish(frame.Abort, id, confirm)
}

func (s *Session) finish(command frame.Command, id string, confirm bool) (Receipt, error) {
	tx, err := s.within(id)
	if err != nil {
		return 0, err
	}
	if tx == nil {
		return 0, errNoTransactionID
	}
	receipt, err := s.queue(s.start(command, field("transaction", id)), nil, confirm)
	if err != nil {
		return 0, err
	}
	delete(s.transactions, id)
	for _, d := range tx.staged {
		d.stagedIn = nil
		d.sub.staged--
		if command == frame.Commit {
			s.remove(d)
		}
	}
	return receipt, nil
}
