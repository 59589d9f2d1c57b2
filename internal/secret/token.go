package secret

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"strings"
)

// NewToken makes a random token. The prefix says what it opens, to people and to secret scanners.
func NewToken(prefix string) string {
	return prefix + strings.ToLower(rand.Text())
}

// Hash is what is kept of a token.
type Hash [sha256.Size]byte

// HashToken hashes a token.
func HashToken(token string) Hash {
	var room [128]byte // keeps the copy off the heap
	return sha256.Sum256(append(room[:0], token...))
}

// Matches compares a token with the Hash in constant time.
func (h Hash) Matches(token string) bool {
	other := HashToken(token)
	return subtle.ConstantTimeCompare(h[:], other[:]) == 1
}
