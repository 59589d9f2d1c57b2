package catalog_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/signature"
)

func TestEndpointSecretRotates(t *testing.T) {
	n := newNode(t)
	rotate := func(body string) catalog.Rotated {
		return must(n.ManageEndpoints().Rotate(n.ctx, actor, home, "a", []byte(body)))
	}
	secrets := []string{n.endpoint(`{"name":"a","url":"https://a.test"}`).Secret}
	valid := func(after time.Duration) (marks string) {
		e := n.peer().Endpoint(home, "a")
		for _, s := range secrets {
			marks += fmt.Sprint(signsWith(e, "standard-webhooks", s, time.Now().Add(after)))[:1]
		}
		return marks
	}
	secrets = append(secrets, rotate("").Secret)
	equal(t, valid(23*time.Hour)+" "+valid(25*time.Hour), "tt ft")
	secrets = append(secrets, rotate(`{"grace":"2d"}`).Secret)
	n.ok(n.patch("a", fmt.Sprintf(`{"timeout":"1s","secret":%q}`, secrets[2])))
	equal(t, valid(0)+" "+valid(25*time.Hour)+" "+valid(49*time.Hour), "ttt ftt fft")
	equal(t, rotate(`{"revoke_old":true}`), catalog.Rotated{})
	equal(t, valid(0), "fft")
	imported := signature.NewSecret()
	rotate(fmt.Sprintf(`{"grace":0,"secret":%q}`, imported))
	secrets = append(secrets, imported)
	equal(t, valid(0), "ffft")
	refused(t, second(n.ManageEndpoints().Rotate(n.ctx, actor, home, "a", []byte(`{"secret":"hunter2!","grace":"soon"}`))), catalog.CodeInvalid, "secret", "grace")
	refused(t, second(n.ManageEndpoints().Rotate(n.ctx, actor, home, "a", []byte(`{"credential":"token"}`))), catalog.CodeInvalid, "credential")
}

func TestProviderSecretRotates(t *testing.T) {
	n := newNode(t)
	n.source(`{"name":"gh","type":"github","secret":"first"}`)
	must(n.ManageSources().Rotate(n.ctx, actor, home, "gh", []byte(`{"secret":"second","grace":"1h"}`)))
	s, later := n.Source(home, "gh"), time.Now().Add(2*time.Hour)
	first := must(signature.NewSigner(signature.Config{Provider: "github", Secrets: []string{"first"}}))
	equal(t, accepts(s.Verifier(time.Now()), first, time.Now()) && !accepts(s.Verifier(later), first, later), true)
	equal(t, fmt.Sprint(s.SignatureConfig(time.Now()).Secrets, s.SignatureConfig(later).Secrets), "[second first] [second]")
}

func TestTokensRotate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		app, pull := n.source(`{"name":"app","type":"application"}`).Token, n.endpoint(`{"name":"p","url":"pull:"}`).Token
		role := must(n.IssueToken(n.ctx, actor, home, []byte(`{"role":"viewer"}`)))
		newApp := must(n.ManageSources().Rotate(n.ctx, actor, home, "app", nil)).Token
		newPull := must(n.ManageEndpoints().Rotate(n.ctx, actor, home, "p", []byte(`{"credential":"token"}`))).Token
		newRole := must(n.RotateToken(n.ctx, actor, home, role.ID, nil)).Token
		opens := func(app, pull, role string) string {
			return fmt.Sprint(n.SourceByToken(app) != nil, n.EndpointByToken(pull) != nil, n.TokenByValue(role) != nil)
		}
		reuse := func() error {
			return second(n.ManageSources().Create(n.ctx, actor, home, fmt.Appendf(nil, `{"name":"b","type":"application","token":%q}`, app)))
		}
		equal(t, opens(app, pull, role.Value), "true true true")
		equal(t, opens(role.Value, app, pull), "false false false")
		refused(t, reuse(), catalog.CodeTokenTaken)

		time.Sleep(24 * time.Hour)
		equal(t, opens(app, pull, role.Value), "false false false")
		equal(t, opens(newApp, newPull, newRole), "true true true")
		n.ok(reuse())
		must(n.ManageSources().Pause(n.ctx, actor, home, "app"))
		equal(t, n.SourceByToken(app).Name+n.peer().SourceByToken(app).Name, "bb")

		n.ok(n.RevokeToken(n.ctx, actor, home, role.ID))
		equal(t, n.TokenByValue(newRole), nil)
	})
}

func TestNoSecretIsStoredInClear(t *testing.T) {
	n := newNode(t)
	n.file("endpoint_defaults: {headers_env: {X-A: HUNTER2}}\nsources: [{name: f, type: feishu, secret_env: HUNTER2, verification_token_env: HUNTER2}]")
	n.source(`{"name":"app","type":"application","token":"hunter2hunter2"}`)
	n.source(`{"name":"q","type":"stomp","url":"stomp+tls://a.test","destination":"/q","login":"me","passcode":"hunter2"}`)
	made := n.endpoint(`{"name":"a","url":"https://a.test/hunter2?x=hunter2","headers":{"X-B":"hunter2"}}`).Secret
	n.ok(n.patch("a", `{"headers":{"X-B":"hunter2!"}}`))
	equal(t, must(n.EndpointSecret(n.ctx, "owner", home, "", "a")).Secret, made)
	role := must(n.IssueToken(n.ctx, actor, home, []byte(`{"role":"owner"}`))).Value

	records, _, err := n.store.Records(n.ctx, 0)
	n.ok(err)
	log := strings.Join(n.audit(home), "\n")
	stored := log
	for _, r := range records {
		stored += r.Name + r.Spec + string(r.Secrets)
	}
	for _, value := range []string{"hunter2", made, role} {
		equal(t, strings.Contains(stored, value), false)
	}
	for _, want := range []string{"config file: source.create f", "tester: endpoint.update a headers\n", "owner: endpoint.read_secret a\n", "tester: token.create tok_"} {
		if !strings.Contains(log, want) {
			t.Errorf("no %q in:\n%s", want, log)
		}
	}
}

func TestWrongKeyIsRefusedEvenWithNoSecrets(t *testing.T) {
	n := newNode(t)
	refused(t, second(n.open(n.store, secret.NewKey())), "encryption_key_mismatch")
}

func TestKeyRotatesUnderRunningNodes(t *testing.T) {
	old, newKey := newNode(t), secret.NewKey()
	a := must(old.open(old.store, newKey, old.key))
	made := a.endpoint(`{"name":"a","url":"https://a.test"}`).Secret
	a.file(ci)
	a.file("")
	old.ok(old.Sync(old.ctx)) // a node that has not been restarted yet can read what a restarted one writes
	equal(t, a.Cipher().Key(), old.Cipher().Key())

	b := must(old.open(old.store, newKey, old.key))
	equal(t, must(a.RotateKey(a.ctx, actor)), 3)
	b.endpoint(`{"name":"b","url":"https://a.test"}`) // b has not synced, and must not seal with the old key
	equal(t, must(b.RotateKey(b.ctx, actor)), 0)

	fresh := must(old.open(old.store, newKey))
	equal(t, signsWith(fresh.Endpoint(home, "a"), "standard-webhooks", made, time.Now()), true)
	refused(t, old.Sync(old.ctx), "encryption_key_mismatch")
}
