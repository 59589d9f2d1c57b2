// Package secret encrypts what is kept at rest, and makes and hashes tokens.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"time"
)

const keyBytes = 32

var (
	// ErrUnknownKey means that a value was sealed with a key that the Cipher was not given.
	ErrUnknownKey = errors.New("it was encrypted with another key")
	// ErrDamaged means that a sealed value was changed, or was sealed for another purpose.
	ErrDamaged = errors.New("it is damaged")
)

// KeyID tells keys apart and reveals nothing of them. Every sealed value starts with one.
type KeyID [8]byte

// KeyOf gives the id of the key that sealed a value.
func KeyOf(sealed []byte) (id KeyID) {
	copy(id[:], sealed)
	return id
}

// Cipher seals with one AES-256-GCM key, and opens with any that it was given.
// It is immutable.
type Cipher struct {
	sealing KeyID
	keys    map[KeyID]cipher.AEAD
}

// NewCipher makes a Cipher that seals with key. Each key is 64 hex digits.
func NewCipher(key string, oldKeys ...string) (*Cipher, error) {
	c := &Cipher{keys: map[KeyID]cipher.AEAD{}}
	for i, text := range append([]string{key}, oldKeys...) {
		raw, err := hex.DecodeString(text)
		if err != nil || len(raw) != keyBytes {
			return nil, fmt.Errorf("an encryption key is 64 hex digits, and this value of %d characters is not", len(text))
		}
		block, err := aes.NewCipher(raw)
		if err != nil {
			return nil, err
		}
		digest := sha256.Sum256(append([]byte("hooklab key id\x00"), raw...))
		id := KeyOf(digest[:])
		if c.keys[id], err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return nil, err
		}
		if i == 0 {
			c.sealing = id
		}
	}
	return c, nil
}

// Key is the id of the key that seals.
func (c *Cipher) Key() KeyID { return c.sealing }

// Using gives a Cipher that seals with another of the same keys.
func (c *Cipher) Using(id KeyID) (*Cipher, error) {
	if c.keys[id] == nil {
		return nil, ErrUnknownKey
	}
	return &Cipher{sealing: id, keys: c.keys}, nil
}

// Seal encrypts a value. It opens only for the same purpose, so that a sealed
// value cannot be moved from one place to another.
func (c *Cipher) Seal(purpose string, value []byte) []byte {
	aead := c.keys[c.sealing]
	sealed := append(make([]byte, 0, len(c.sealing)+aead.Overhead()+len(value)), c.sealing[:]...)
	return aead.Seal(sealed, nil, value, []byte(purpose))
}

// Open is the inverse of Seal.
func (c *Cipher) Open(purpose string, sealed []byte) ([]byte, error) {
	id := KeyOf(sealed)
	if len(sealed) < len(id) {
		return nil, ErrDamaged
	}
	aead := c.keys[id]
	if aead == nil {
		return nil, ErrUnknownKey
	}
	value, err := aead.Open(nil, nil, sealed[len(id):], []byte(purpose))
	if err != nil {
		return nil, ErrDamaged
	}
	return value, nil
}

const (
	ticketPurpose = "ticket "
	expiryBytes   = 8
)

var ticketEncoding = base64.RawURLEncoding.Strict()

// SealTicket seals a small value until a time, as text that fits a cookie or a URL.
func (c *Cipher) SealTicket(purpose string, value []byte, expires time.Time) string {
	stamped := append(binary.BigEndian.AppendUint64(nil, uint64(expires.UnixMilli())), value...)
	return ticketEncoding.EncodeToString(c.Seal(ticketPurpose+purpose, stamped))
}

// OpenTicket gives a ticket's value, unless it is forged, has expired or is for another purpose.
func (c *Cipher) OpenTicket(purpose, ticket string, now time.Time) (value []byte, ok bool) {
	sealed, err := ticketEncoding.DecodeString(ticket)
	if err != nil {
		return nil, false
	}
	stamped, err := c.Open(ticketPurpose+purpose, sealed)
	if err != nil || now.UnixMilli() >= int64(binary.BigEndian.Uint64(stamped)) {
		return nil, false
	}
	return stamped[expiryBytes:], true
}
