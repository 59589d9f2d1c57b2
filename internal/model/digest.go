package model

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest identifies a body, as sha256sum does. It is "" for nil.
func Digest(body []byte) string {
	if body == nil {
		return ""
	}
	sum := sha256.Sum256(body)
	return "sha256:" + hex.EncodeToString(sum[:])
}
