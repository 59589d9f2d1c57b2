package storetest

import (
	"database/sql"
	"fmt"
	"strings"
	"time"

	"github.com/hooklab/hooklab/internal/model"
	"github.com/hooklab/hooklab/internal/store"
)

// unclosed lets a second Store fail on an engine without closing it.
type unclosed struct{ store.Engine }

func (unclosed) Close() error { return nil }

var catalogTests = map[string]func(*fixture){
	"a change is saved only on the version it was made for": func(f *fixture) {
		record := model.Record{ID: f.NextID(), Tenant: tenant, Kind: "source", Name: "app", Spec: `{"é":1}`, Secrets: []byte{0, 255}}
		entry := model.AuditEntry{ID: f.NextID(), Tenant: tenant, At: time.UnixMilli(5).UTC(), Actor: "a", Action: "b", Subject: "c", Detail: "d"}
		for base, want := range []bool{false, true} {
			saved, err := f.SaveRecords(f.Context(), model.CatalogChange{Base: int64(base), Records: []model.Record{record}, Audit: []model.AuditEntry{entry}})
			f.must(err)
			equal(f, "saved", saved, want)
		}
		record.Version = 2
		records, version, err := f.Records(f.Context(), 1)
		f.must(err)
		equal(f, "records", records, []model.Record{record})
		equal(f, "version", version, 2)
		log, err := f.Audit(f.Context(), tenant, store.Span{Limit: 5})
		f.must(err)
		equal(f, "audit", log.Items, []model.AuditEntry{entry})
	},

	"a large change is saved whole, and the last of a record counts": func(f *fixture) {
		change := model.CatalogChange{Base: 1}
		for i := range 120 {
			name := fmt.Sprint("source?", i)
			change.Records = append(change.Records, model.Record{ID: f.NextID(), Tenant: tenant, Kind: "source", Name: name, Spec: "{}", Secrets: []byte{1}, Version: 2})
			change.Audit = append(change.Audit, model.AuditEntry{ID: f.NextID(), Tenant: tenant, At: time.UnixMilli(5).UTC(), Subject: name})
		}
		want, replaced := change.Records, change.Records[0]
		replaced.Name = "replaced"
		change.Records = append([]model.Record{replaced}, want...)
		_, err := f.SaveRecords(f.Context(), change)
		f.must(err)
		records, _, err := f.Records(f.Context(), 1)
		f.must(err)
		equal(f, "records", records, want)
		equal(f, "audit entries", f.count("audit"), len(change.Audit))
	},

	"only a deleted endpoint's deliveries are cancelled": func(f *fixture) {
		early := f.accept(f.event("1"))
		n, err := f.CancelOrphans(f.Context(), f.endpoint)
		f.must(err)
		equal(f, "cancelled", n, 0)
		f.saveEndpoint(f.endpoint, "out", true)
		f.expectState(early, model.Cancelled, 0)

		late := f.accept(f.event("2"))
		n, err = f.CancelOrphans(f.Context(), f.endpoint)
		f.must(err)
		equal(f, "cancelled", n, 1)
		f.expectState(late, model.Cancelled, 0)
	},

	"a newer schema is refused": func(f *fixture) {
		f.must(f.Ping(f.Context()))
		f.must(f.Probe(f.Context()))
		f.must(f.engine.Write(f.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(f.Context(), `UPDATE counters SET value = value + 1 WHERE name = 'schema'`)
			return err
		}))
		_, err := store.Open(f.Context(), unclosed{f.engine})
		equal(f, "refused", err != nil && strings.Contains(err.Error(), "newer hooklab"), true)
	},
}
