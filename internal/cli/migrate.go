package cli

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hooklab/hooklab/internal/secret"
	"github.com/hooklab/hooklab/internal/server"
	"github.com/hooklab/hooklab/internal/store"
	"github.com/hooklab/hooklab/internal/store/postgres"
	"github.com/hooklab/hooklab/internal/store/sqlite"
)

func migrateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "migrate --from DB --to DB",
		Short: "Move a stopped gateway's data to another database",
		Long: "Copy all of a stopped gateway's data to an empty database: from SQLite to PostgreSQL, or back.\n\n" +
			"The source is left as it was. The target gets everything or nothing, so after an interruption run it again.\n" +
			"Secrets stay encrypted, and the gateway needs the same encryption key afterwards.",
		Example: "  hooklab migrate --from .hooklab/hooklab.db --to postgres://hooklab@db.example.com/hooklab",
		Args:    cobra.NoArgs,
	}
	from := cmd.Flags().String("from", "", "the source: a SQLite `file`, or a postgres:// URL")
	to := cmd.Flags().String("to", "", "the target: a postgres:// `URL`, or a SQLite file")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *from == "" || *to == "" || *from == *to {
			return usagef("--from and --to must name two databases")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		bar := newProgressBar(cmd.ErrOrStderr())
		move, err := migrate(ctx, *from, *to, bar.show)
		if bar.end(); err != nil && ctx.Err() != nil {
			return errors.New("interrupted: the source is as it was, and it is safe to run this again")
		} else if err != nil {
			return err
		}
		return reportMove(cmd.OutOrStdout(), move, *from)
	}
	return cmd
}

func migrate(ctx context.Context, from, to string, progress store.Progress) (move store.Move, err error) {
	export := sqlite.Export
	if postgres.IsURL(from) {
		export = postgres.Export
	}
	err = export(ctx, from, func(source *sql.Tx) error {
		engine, err := server.OpenEngine(ctx, to)
		if err != nil {
			return err
		}
		target, err := store.Open(ctx, engine)
		if err != nil {
			return err
		}
		move, err = target.Import(ctx, source, progress)
		return errors.Join(err, target.Close())
	})
	return move, err
}

func reportMove(out io.Writer, move store.Move, from string) error {
	if move.Earlier {
		fmt.Fprintln(out, "This source has been moved there already, and nothing was changed.")
	} else {
		w := printer{out: out}.columns()
		fmt.Fprintln(w, "TABLE\tROWS")
		for _, t := range move.Tables {
			fmt.Fprintf(w, "%s\t%d\n", t.Name, t.Rows)
		}
		if err := w.Flush(); err != nil {
			return err
		}
		fmt.Fprintln(out, "\nEverything was moved, and the counts match.")
	}
	fmt.Fprintln(out, "Do not serve the source again: it would send its open deliveries too. Serve the target with")
	for _, v := range [][2]string{{secret.KeyVariable, server.EncryptionKeyFile}, {server.AdminTokenVariable, server.AdminTokenFile}} {
		origin := "as before"
		if file := filepath.Join(filepath.Dir(from), v[1]); exists(file) {
			origin += ", or if it was not set, from " + file
		}
		fmt.Fprintln(out, " ", v[0], origin)
	}
	return nil
}

// progressBar is drawn again in place on a terminal. Elsewhere it takes a line for each tenth.
type progressBar struct {
	out      io.Writer
	terminal bool
	percent  int64
	open     bool // its line has not been ended
}

func newProgressBar(out io.Writer) *progressBar {
	bar := &progressBar{out: out, percent: -100}
	if file, ok := out.(*os.File); ok {
		info, err := file.Stat()
		bar.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return bar
}

func (b *progressBar) show(table string, done, total int64) {
	const width = 25
	percent := min(100, 100*done/total)
	if percent == b.percent || !b.terminal && percent/10 == b.percent/10 {
		return
	}
	b.percent, b.open = percent, b.terminal
	line := fmt.Sprintf("[%-*s] %3d%%  %d of %d rows, %s", width, strings.Repeat("=", int(percent*width/100)), percent, done, total, table)
	if b.terminal {
		fmt.Fprintf(b.out, "\r%-79s", line)
	} else {
		fmt.Fprintln(b.out, line)
	}
}

func (b *progressBar) end() {
	if b.open {
		fmt.Fprintln(b.out)
	}
}
