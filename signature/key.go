package signature

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"errors"
	"hash"
	"slices"
	"sync"
)

// algorithm makes keys from the bytes of secrets.
type algorithm struct {
	name   string
	newKey func(raw []byte) (*key, error)
	// bearer says that the "signature" is the secret itself.
	bearer bool
	// generate makes a key pair, where the receiver holds only a public key.
	generate func() (private, public []byte)
}

// key checks and makes signatures. Its functions are safe for concurrent use.
type key struct {
	raw []byte
	// matches reports whether any of the claim's signatures is this key's.
	matches func(*claim) bool
	// sign appends the signature. It is nil for a public key.
	sign func(dst []byte, c *claim) []byte
}

var (
	hmacSHA1   = hmacOf("sha1", sha1.New)
	hmacSHA256 = hmacOf("sha256", sha256.New)
	hmacs      = []algorithm{hmacSHA256, hmacSHA1, hmacOf("sha384", sha512.New384), hmacOf("sha512", sha512.New)}

	// plainSHA256 has the secret among the signed bytes.
	plainSHA256 = algorithm{name: "plain sha256", newKey: func(raw []byte) (*key, error) { return hashKey(raw, sha256.New), nil }}
	bearerToken = algorithm{name: "token", newKey: tokenKey, bearer: true}
	edwards     = algorithm{name: "ed25519", newKey: edwardsKey, generate: generateEdwards}
	ecdsaP256   = algorithm{name: "ecdsa", newKey: ecdsaKey, generate: generateECDSA}
)

func hmacOf(name string, newHash func() hash.Hash) algorithm {
	return algorithm{name: name, newKey: func(raw []byte) (*key, error) {
		return hashKey(raw, func() hash.Hash { return hmac.New(newHash, raw) }), nil
	}}
}

// hashKey reuses its hashes, which for an HMAC saves two blocks and five allocations a use.
func hashKey(raw []byte, newHash func() hash.Hash) *key {
	type hasher struct {
		hash.Hash
		scratch []byte
	}
	pool := sync.Pool{New: func() any { return &hasher{Hash: newHash()} }}
	sum := func(c *claim) *hasher {
		h := pool.Get().(*hasher)
		h.Reset()
		h.scratch = h.Sum(c.writeSigned(h.Hash, h.scratch, raw))
		return h
	}
	return &key{
		raw: raw,
		matches: func(c *claim) bool {
			h := sum(c)
			defer pool.Put(h)
			return slices.ContainsFunc(c.signatures, func(s []byte) bool { return hmac.Equal(s, h.scratch) })
		},
		sign: func(dst []byte, c *claim) []byte {
			h := sum(c)
			defer pool.Put(h)
			return append(dst, h.scratch...)
		},
	}
}

func tokenKey(raw []byte) (*key, error) {
	return &key{
		raw:     raw,
		matches: func(c *claim) bool { return sameSecret(c.signatures[0], raw) },
		sign:    func(dst []byte, _ *claim) []byte { return append(dst, raw...) },
	}, nil
}

// sameSecret compares digests, so that the time taken does not tell a secret's length either.
func sameSecret(a, b []byte) bool {
	sumA, sumB := sha256.Sum256(a), sha256.Sum256(b)
	return hmac.Equal(sumA[:], sumB[:])
}

func hmacSum(key []byte, text string) []byte {
	h := hmac.New(sha256.New, key)
	h.Write([]byte(text))
	return h.Sum(nil)
}

// edwardsKey takes a public key, or a private one: the seed, then the public key.
func edwardsKey(raw []byte) (*key, error) {
	if len(raw) != ed25519.PublicKeySize && len(raw) != ed25519.PrivateKeySize {
		return nil, errors.New("is not an ed25519 key: 32 bytes if public, 64 if private")
	}
	signed := func(c *claim) []byte {
		var b bytes.Buffer
		c.writeSigned(&b, nil, nil)
		return b.Bytes()
	}
	public := raw[len(raw)-ed25519.PublicKeySize:]
	k := &key{raw: raw, matches: func(c *claim) bool {
		message := signed(c)
		return slices.ContainsFunc(c.signatures, func(s []byte) bool { return ed25519.Verify(public, message, s) })
	}}
	if len(raw) == ed25519.PrivateKeySize {
		if !hmac.Equal(ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize]), raw) {
			return nil, errors.New("is not an ed25519 private key: a seed followed by its public key")
		}
		k.sign = func(dst []byte, c *claim) []byte { return append(dst, ed25519.Sign(raw, signed(c))...) }
	}
	return k, nil
}

// ecdsaKey takes a public key as SubjectPublicKeyInfo, or a private one as PKCS #8.
func ecdsaKey(raw []byte) (*key, error) {
	digest := func(c *claim) []byte {
		h := sha256.New()
		c.writeSigned(h, nil, nil)
		return h.Sum(nil)
	}
	k := &key{raw: raw}
	parsed, _ := x509.ParsePKIXPublicKey(raw)
	public, _ := parsed.(*ecdsa.PublicKey)
	parsed, _ = x509.ParsePKCS8PrivateKey(raw)
	if private, ok := parsed.(*ecdsa.PrivateKey); ok {
		public = &private.PublicKey
		k.sign = func(dst []byte, c *claim) []byte {
			return append(dst, must(ecdsa.SignASN1(rand.Reader, private, digest(c)))...)
		}
	}
	if public == nil {
		return nil, errors.New("is not an ECDSA key: SubjectPublicKeyInfo if public, PKCS #8 if private")
	}
	k.matches = func(c *claim) bool {
		sum := digest(c)
		return slices.ContainsFunc(c.signatures, func(s []byte) bool { return ecdsa.VerifyASN1(public, sum, s) })
	}
	return k, nil
}

// must is for calls that cannot fail on the values given.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
