package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"text/template"
)

// sources starts every config file.
const sources = `version: 1
sources:
  - {name: app, type: application, token_env: APP_TOKEN}
  - {name: github, type: github, secret_env: GITHUB_SECRET}
`

const oneEndpoint = `
endpoints:
  - {name: out, url: "{{.URL}}/0"}
routes:
  - {name: published, from: app, to: out}
  - {name: inbound, from: github, to: out}
`

const tenEndpoints = `
endpoints:{{range 10}}
  - {name: e{{.}}, url: "{{$.URL}}/{{.}}"}{{end}}
routes:{{range 10}}
  - {name: r{{.}}, from: app, to: e{{.}}}{{end}}
`

// gateway measures the real binary, on an empty database in each round.
func gateway(config string, t traffic) round {
	return func(ctx context.Context, b *bench) (result, error) {
		db, err := b.newDatabase(ctx)
		if err != nil {
			return nil, err
		}
		defer db.drop()
		return b.driveGateway(ctx, db, config, t)
	}
}

// driveGateway takes the rest of a config file, as a template over the receiver.
func (b *bench) driveGateway(ctx context.Context, db database, config string, t traffic) (result, error) {
	return t.drive(ctx, b, func(r *receiver) (*process, error) { return b.startGateway(ctx, db, config, r) })
}

func (b *bench) startGateway(ctx context.Context, db database, config string, r *receiver) (*process, error) {
	file, err := b.writeConfig(config, r)
	if err != nil {
		return nil, err
	}
	return b.start(ctx, b.binary, "serve", "--config", file, "--listen", "127.0.0.1:0", "--db", db.address)
}

func (b *bench) writeConfig(config string, r *receiver) (string, error) {
	var text bytes.Buffer
	if err := template.Must(template.New("config").Parse(sources+config)).Execute(&text, r); err != nil {
		return "", err
	}
	file := filepath.Join(b.dir, "hooklab.yaml")
	return file, os.WriteFile(file, text.Bytes(), 0o600)
}
