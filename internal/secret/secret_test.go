package secret

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func mustCipher(t *testing.T, key string, old ...string) *Cipher {
	t.Helper()
	c, err := NewCipher(key, old...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestSealedValueOpensOnlyUnchanged(t *testing.T) {
	c := mustCipher(t, NewKey())
	sealed := c.Seal("here", []byte("hunter2"))
	if got, err := c.Open("here", sealed); err != nil || string(got) != "hunter2" {
		t.Fatalf("got %q, %v", got, err)
	}
	if bytes.Contains(sealed, []byte("hunter2")) || bytes.Equal(sealed, c.Seal("here", []byte("hunter2"))) {
		t.Error("the value shows, or sealing repeats")
	}
	if _, err := c.Open("there", sealed); !errors.Is(err, ErrDamaged) {
		t.Errorf("another purpose: %v", err)
	}
	for i := range sealed {
		changed := bytes.Clone(sealed)
		changed[i] ^= 1
		if _, err := c.Open("here", changed); err == nil {
			t.Errorf("opened with byte %d changed", i)
		}
		if _, err := c.Open("here", sealed[:i]); err == nil {
			t.Errorf("opened when cut to %d bytes", i)
		}
	}
}

func TestOldKeyOpensAndSealsOnRequest(t *testing.T) {
	oldKey, newKey := NewKey(), NewKey()
	old, both, fresh := mustCipher(t, oldKey), mustCipher(t, newKey, oldKey), mustCipher(t, newKey)
	sealed := old.Seal("p", []byte("v"))
	if _, err := both.Open("p", sealed); err != nil {
		t.Error(err)
	}
	if _, err := fresh.Open("p", sealed); !errors.Is(err, ErrUnknownKey) {
		t.Errorf("without the old key: %v", err)
	}
	asOld, err := both.Using(old.Key())
	if err != nil || KeyOf(asOld.Seal("p", nil)) != old.Key() || KeyOf(both.Seal("p", nil)) != fresh.Key() {
		t.Errorf("sealed with the wrong key (%v)", err)
	}
}

func TestTicket(t *testing.T) {
	c, now := mustCipher(t, NewKey()), time.Now()
	ticket := c.SealTicket("portal", []byte("cus_1"), now.Add(time.Minute))
	if got, ok := c.OpenTicket("portal", ticket, now); !ok || string(got) != "cus_1" {
		t.Errorf("got %q, %v", got, ok)
	}
	if _, ok := c.OpenTicket("portal", ticket, now.Add(time.Minute)); ok {
		t.Error("opened after it expired")
	}
	if _, ok := c.OpenTicket("console", ticket, now); ok {
		t.Error("opened for another purpose")
	}
}

func TestTokens(t *testing.T) {
	token, long := NewToken("hl_"), strings.Repeat("x", 500)
	if !HashToken(token).Matches(token) || HashToken(token).Matches(NewToken("hl_")) || HashToken(long+"a").Matches(long+"b") {
		t.Error("a hash must match its own token alone")
	}
}

func environment(pairs map[string]string) func(string) (string, bool) {
	return func(name string) (string, bool) { value, ok := pairs[name]; return value, ok }
}

func TestKeyFileIsMadeOnceAndKeptPrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	first, err := LoadCipher(environment(nil), path)
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
	key, _ := ReadFile(path)
	if err := os.WriteFile(path, []byte("\ufeff"+key+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if second, err := LoadCipher(environment(nil), path); err != nil || second.Key() != first.Key() {
		t.Errorf("the key changed (%v)", err)
	}
}

func TestBadKeysAreExplainedWithoutBeingShown(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"openssl rand -hex 32": nil,
		KeyVariable:            {KeyVariable: "hunter2"},
		OldKeyVariable:         {KeyVariable: NewKey(), OldKeyVariable: "hunter2"},
	} {
		_, err := LoadCipher(environment(env), "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
