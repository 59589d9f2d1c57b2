package api_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/hooklab/hooklab/internal/gatewaytest"
	"github.com/hooklab/hooklab/internal/manage"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/storetest"
	"github.com/hooklab/hooklab/signature"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dump gives SQLite's files as they are, or every row of every table of PostgreSQL, where bytes are in hex.
func dump(t *testing.T, db string) string {
	var all strings.Builder
	if !postgres.IsURL(db) {
		for _, file := range must(filepath.Glob(db + "*")) {
			all.Write(must(os.ReadFile(file)))
		}
		return all.String()
	}
	conn := must(pgx.Connect(t.Context(), db))
	defer conn.Close(t.Context())
	column := func(query string) []string {
		return must(pgx.CollectRows(must(conn.Query(t.Context(), query)), pgx.RowTo[string]))
	}
	for _, table := range column("SELECT relid::regclass::text FROM pg_stat_user_tables") {
		fmt.Fprintln(&all, column("SELECT r::text FROM "+table+" r"))
	}
	return all.String()
}

func holds(text, value string) bool {
	return strings.Contains(text, value) || strings.Contains(text, hex.EncodeToString([]byte(value)))
}

func clientCertificate() (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	der := must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private))
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))}))
}

func TestNoSecretOrTokenIsInClearInTheDatabaseTheLogOrALaterAnswer(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db string) {
		// It repeats the credentials that it got, under no name that would give them away.
		receiver := gatewaytest.NewReceiver(t, func(w http.ResponseWriter, r *http.Request) {
			echo := r.Header.Get("X-Team") + " or " + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
			w.Header().Set("Location", "/for/"+r.Header.Get("X-Team"))
			http.Error(w, "we do not know "+echo, http.StatusForbidden)
		})
		g := gatewaytest.Start(t, db, loopback+gatewaytest.OneEndpoint(receiver.URL))
		acme := newTenant(g, "acme")
		secrets := []string{
			gatewaytest.AdminToken, gatewaytest.AppToken, gatewaytest.ProviderSecret, gatewaytest.EndpointSecret, gatewaytest.EncryptionKey, acme.owner, acme.app,
		}
		given := func() string {
			secrets = append(secrets, rand.Text())
			return secrets[len(secrets)-1]
		}
		write := func(path, format string, values ...any) shown {
			got := g.Manage(post, path, fmt.Sprintf(format, values...))
			if got.Status/100 != 2 {
				t.Fatalf("%s: %s", path, got.Body)
			}
			made := gatewaytest.Decode[shown](got)
			secrets = append(secrets, made.Secret, made.Token)
			return made
		}
		cert, key := clientCertificate()
		secrets = append(secrets, strings.Split(key, "\n")[1])
		address := strings.TrimPrefix(receiver.URL, "http://")
		role := write("tokens", `{"role":"developer"}`)
		write("sources", `{"name":"made","type":"application"}`)
		write("sources", `{"name":"lark","type":"feishu","secret":%q,"verification_token":%q}`, given(), given())
		plain := write("sources", `{"name":"plain","type":"token","auth":{"header":"X-Door"}}`)
		write("sources", `{"name":"queue","type":"stomp","url":"stomp://%s","destination":"/a","login":"u","passcode":%q,"paused":true}`, address, given())
		write("endpoints", `{"name":"mutual","url":"https://%s","client_cert":%q,"client_key":%q}`, address, cert, key)
		write("endpoints", `{"name":"pulled","url":"pull:"}`)
		write("endpoints", `{"name":"custom","url":"%s/?token=%s","headers":{"X-Team":%q,"Authorization":"Bearer %s"}}`, receiver.URL, given(), given(), given())
		write("endpoints", `{"name":"bearer","url":%q,"sign_as":"token","secret":%q}`, receiver.URL, given())
		for _, path := range []string{"tokens/" + role.ID, "sources/made", "sources/plain", "endpoints/custom", "endpoints/pulled"} {
			write(path+"/rotate", "")
		}
		write("endpoints/custom/test", "")
		write("endpoints/bearer/test", "")
		publish(g, "a", `"in the clear"`)
		g.Hook("github", "github", signature.Message{ID: "1", Type: "push", Body: []byte("{}")}).Expect(http.StatusOK)
		g.Do(post, "/hooks/plain", "{}", "X-Door", plain.Secret).Expect(http.StatusOK)
		g.Do(post, "/hooks/plain", "{}", "X-Door", given()).Expect(http.StatusUnauthorized)
		g.As(given(), post, "/api/v1/publish/a", "{}").Expect(http.StatusUnauthorized)
		g.Manage(get, "endpoints/custom/secret", "").Expect(http.StatusOK)

		answers := g.Manage(patch, "endpoints/custom", `{"timeout":"5s"}`).Expect(http.StatusOK).Body +
			g.Manage(put, "sources/made", `{"type":"application"}`).Expect(http.StatusOK).Body +
			g.Manage(post, "endpoints/bearer/pause", "").Body +
			g.Manage(post, "endpoints", `{"name":"bad","url":"http://u:`+given()+`@`+address+`","secret":"`+given()+`!"}`).Expect(http.StatusUnprocessableEntity).Body
		g.Manage(post, "endpoints/bearer/resume", "").Expect(http.StatusOK)
		names := strings.Fields("app github made lark plain queue out mutual pulled custom bearer")
		for _, d := range awaitDeliveries(g, "state=dead", 4) {
			names = append(names, d.ID)
		}
		for _, e := range items[manage.Event](g, "events") {
			names = append(names, e.ID)
		}
		answers += readEverything(g, names)
		stored := dump(t, db)
		if !holds(stored, "in the clear") || !holds(answers, "we do not know") || !holds(g.Logged(), "http_403") {
			t.Fatal("the search would find nothing")
		}

		for place, text := range map[string]string{"the database": stored, "the log": g.Logged(), "an answer": answers} {
			for i, secret := range secrets {
				secret = strings.TrimPrefix(secret, "whsec_")
				raw, err := base64.StdEncoding.DecodeString(secret)
				if secret != "" && (holds(text, secret) || err == nil && holds(text, string(raw))) {
					t.Errorf("%s holds secret %d, %s", place, i, secret)
				}
			}
		}
	})
}

// readEverything makes every GET of the OpenAPI document with each name in its path, but the one that exists to show a secret.
func readEverything(g *gatewaytest.Gateway, names []string) string {
	var answers strings.Builder
	for _, op := range operations(g) {
		if op.method != get || op.ID == "get-endpoint-secret" {
			continue
		}
		paths := make([]string, len(names))
		for i, name := range names {
			paths[i] = pathValue.ReplaceAllString(strings.Replace(op.path, "{tenant}", "default", 1), name)
		}
		for _, path := range slices.Compact(paths) {
			answers.WriteString(g.As(gatewaytest.AdminToken, get, path, "").Body)
		}
	}
	return answers.String()
}
