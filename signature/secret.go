package signature

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
)

// NewSecret makes a Standard Webhooks secret: whsec_ and 32 random bytes in base64.
// It suits every provider that shares a secret.
func NewSecret() string { return string(base64After(secretPrefix).encode(nil, random(32))) }

// SharesSecret reports whether a provider's receivers hold the secret that
// signs, so that others can sign in its place. The rest hold a public key.
func SharesSecret(provider string) bool {
	p, err := Config{Provider: provider}.provider()
	return err == nil && p.schemes[0].algorithm.generate == nil
}

// NewKeys makes a secret to sign with as a provider, and the one that its
// receivers would be given. They differ only where that is a public key.
func NewKeys(provider string) (signing, verifying string) {
	if p := providers[provider]; p != nil && !SharesSecret(provider) {
		s := p.schemes[0]
		private, public := s.algorithm.generate()
		return string(s.secret.encode(nil, private)), string(s.secret.encode(nil, public))
	}
	secret := NewSecret()
	return secret, secret
}

func generateEdwards() (private, public []byte) {
	private = ed25519.NewKeyFromSeed(random(ed25519.SeedSize))
	return private, private[ed25519.SeedSize:]
}

func generateECDSA() (private, public []byte) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	return must(x509.MarshalPKCS8PrivateKey(key)), must(x509.MarshalPKIXPublicKey(&key.PublicKey))
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // never fails
	return b
}
