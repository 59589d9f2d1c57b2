package server

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/sqlite"
)

// AdminTokenVariable holds the operator's token.
const AdminTokenVariable = "HOOKLAB_ADMIN_TOKEN"

// The files beside a SQLite database that stand in for unset variables.
const (
	AdminTokenFile    = "admin-token"
	EncryptionKeyFile = "encryption-key"
)

// Admin is the operator's token.
type Admin struct {
	Token secret.Hash
	// File is where it is kept, or "" if it is in the environment.
	File string
}

func (s *Server) openDatabase(ctx context.Context) error {
	var engine store.Engine
	engine, err := sqlite.Open(s.options.DB)
	if err != nil {
		return err
	}
	folder := filepath.Dir(s.options.DB)
	if s.options.WrapEngine != nil {
		engine = s.options.WrapEngine(engine)
	}
	if s.Store, err = store.Open(ctx, engine); err != nil {
		return err
	}
	s.onStop(func(context.Context) error { return s.Store.Close() })

	if s.Admin, err = loadAdmin(s.options.Getenv, filepath.Join(folder, AdminTokenFile)); err != nil {
		return err
	}
	cipher, err := secret.LoadCipher(s.options.Getenv, filepath.Join(folder, EncryptionKeyFile))
	if err != nil {
		return err
	}
	if s.Catalog, err = catalog.Open(ctx, s.Store, cipher, s.options.Guard...); err != nil {
		return err
	}
	s.settings.Store(s.Catalog)
	return nil
}

func loadAdmin(getenv func(string) (string, bool), file string) (Admin, error) {
	if token, _ := getenv(AdminTokenVariable); strings.TrimSpace(token) != "" {
		return Admin{Token: secret.HashToken(strings.TrimSpace(token))}, nil
	}
	token, _, err := secret.ReadOrCreate(file, func() string { return secret.NewToken("hl_admin_") })
	if err != nil {
		return Admin{}, fmt.Errorf("the admin token: %w", err)
	}
	return Admin{Token: secret.HashToken(token), File: file}, nil
}
