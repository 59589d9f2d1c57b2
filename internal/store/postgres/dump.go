package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Dump has pg_dump write the database to a file, as it is at one moment.
func Dump(ctx context.Context, db, to string) error {
	config, err := parseURL(db)
	if err != nil {
		return err
	}
	address, err := url.Parse(db)
	if err != nil {
		return errors.New("the PostgreSQL URL is not valid") // the cause would show the password
	}
	// Other users can read a command line, so the password leaves it.
	if address.User != nil {
		address.User = url.User(address.User.Username())
	}
	address.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(address.RawQuery, "&"), func(parameter string) bool {
		return strings.HasPrefix(parameter, "password=")
	}), "&")
	cmd := exec.CommandContext(ctx, "pg_dump", "--format=custom", "--no-password", "--file="+to, "--dbname="+address.String())
	if config.Password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+config.Password)
	}
	switch out, err := cmd.CombinedOutput(); {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("pg_dump is not on the PATH: install PostgreSQL's client programs, in the server's version or a later one")
	case err != nil:
		return fmt.Errorf("%s (%w)", bytes.TrimSpace(out), err)
	}
	return nil
}
