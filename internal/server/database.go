package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hooklab/hooklab/internal/catalog"
	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/sqlite"
	"github.com/hooklab/hooklab/problem"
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

// OpenEngine opens what --db names: a PostgreSQL URL, or else a SQLite file.
func OpenEngine(ctx context.Context, db string) (store.Engine, error) {
	switch {
	case postgres.IsURL(db):
		return postgres.Open(ctx, db)
	case strings.Contains(db, "://") || strings.Contains(db, "password="):
		// As a file's name it would put a password on disk and in messages.
		return nil, errors.New("the database must be a SQLite file, or a URL that starts with postgres://")
	}
	return sqlite.Open(db)
}

// beside gives the file that stands in for a variable. On PostgreSQL there is none: all nodes need the same value.
func (s *Server) beside(name string) string {
	if postgres.IsURL(s.options.DB) {
		return ""
	}
	return filepath.Join(filepath.Dir(s.options.DB), name)
}

func (s *Server) openDatabase(ctx context.Context) error {
	engine, err := OpenEngine(ctx, s.options.DB)
	if err != nil {
		return err
	}
	shared, _ := engine.(*postgres.Engine)
	if s.options.WrapEngine != nil {
		engine = s.options.WrapEngine(engine)
	}
	if s.Store, err = store.Open(ctx, engine); err != nil {
		return err
	}
	s.onStop(func(context.Context) error { return s.Store.Close() })

	var adminErr error
	s.Admin, adminErr = loadAdmin(s.options.Getenv, s.beside(AdminTokenFile))
	keyFile := s.beside(EncryptionKeyFile)
	_, keyErr := os.Lstat(keyFile)
	cipher, err := secret.LoadCipher(s.options.Getenv, keyFile)
	if err := errors.Join(adminErr, err); err != nil {
		return err
	}
	if shared != nil {
		if err := s.joinCluster(ctx, shared); err != nil {
			return err
		}
	}
	if s.Catalog, err = catalog.Open(ctx, s.Store, cipher, s.options.Guard...); err != nil {
		if problem.Code(err) == catalog.CodeKeyMismatch && errors.Is(keyErr, fs.ErrNotExist) {
			_ = os.Remove(keyFile) // one made just now opens nothing, and would later be backed up as the key
		}
		return err
	}
	s.settings.Store(s.Catalog)
	return nil
}

func loadAdmin(getenv func(string) (string, bool), file string) (Admin, error) {
	if token, _ := getenv(AdminTokenVariable); strings.TrimSpace(token) != "" {
		return Admin{Token: secret.HashToken(strings.TrimSpace(token))}, nil
	}
	if file == "" {
		return Admin{}, fmt.Errorf("%s is not set: make one with `openssl rand -hex 32`, and give every node the same", AdminTokenVariable)
	}
	token, _, err := secret.ReadOrCreate(file, func() string { return secret.NewToken("hl_admin_") })
	if err != nil {
		return Admin{}, fmt.Errorf("the admin token: %w", err)
	}
	return Admin{Token: secret.HashToken(token), File: file}, nil
}
