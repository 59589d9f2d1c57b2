package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/sqlite"
)

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy a gateway's database to a new file, while it runs",
		Long: "Copy a gateway's database, as it is at one moment, to a new file. The gateway may be running.\n\n" +
			"A SQLite database gives a SQLite file. PostgreSQL gives an archive for pg_restore, and needs pg_dump.\n" +
			"Neither holds the encryption key, which a restore needs.",
		Args: cobra.ExactArgs(1),
	}
	flag := cmd.Flags().String("db", "", "a SQLite `file`, or a postgres:// URL (default $HOOKLAB_DB, or "+defaultDB+")")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		db, file := cmp.Or(*flag, os.Getenv("HOOKLAB_DB"), defaultDB), args[0]
		key, copyTo := "$"+secret.KeyVariable, postgres.Dump
		if !postgres.IsURL(db) {
			copyTo = sqlite.Copy
			if keyFile := filepath.Join(filepath.Dir(db), server.EncryptionKeyFile); exists(keyFile) {
				key = keyFile + ", unless the gateway has " + key
			}
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		if err := writeNew(ctx, file, func(temp string) error { return copyTo(ctx, db, temp) }); err != nil {
			return fmt.Errorf("no backup was made: %w", err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s\nKeep the encryption key too, apart from the backup: nothing can be restored without it.\nThe key is in %s.\n", file, key)
		return nil
	}
	return cmd
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// writeNew has fill write a private file, which gets its name only once it is whole and on disk. It never replaces one.
func writeNew(ctx context.Context, path string, fill func(temp string) error) error {
	taken := fmt.Errorf("%s exists, and is never overwritten: name a new file", path)
	if exists(path) {
		return taken
	}
	temp, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.partial")
	if err != nil {
		return fmt.Errorf("the folder %s must exist, and take new files: %w", filepath.Dir(path), errors.Unwrap(err))
	}
	defer os.Remove(temp.Name())
	defer temp.Close()
	if err := fill(temp.Name()); err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// Claiming the name first works on file systems without hard links too.
	claim, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return taken
	} else if err != nil {
		return err
	}
	if err := claim.Close(); err != nil {
		return err
	}
	return secret.RenameDurably(temp.Name(), path)
}
