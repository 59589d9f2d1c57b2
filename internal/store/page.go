package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hooklab/hooklab/internal/model"
)

// scanLimit bounds the rows that one page looks at for filters without an index.
const scanLimit = 20_000

// Span selects one page of a list, newest first.
type Span struct {
	Since, Until time.Time // zero for no bound; Until is not included
	Before       model.ID  // the Next of the previous page
	Limit        int
	// Scan is the most rows to look at for filters without an index, or 0 for the usual.
	Scan int
}

// Page is part of a list. A page may be short, or empty, and still have a Next.
type Page[T any] struct {
	Items []T
	Next  model.ID // 0 at the end
}

// listing is a paged query that walks one index.
type listing[T any] struct {
	table   string // with its alias
	key     string // its id column
	columns string
	joins   string
	// where starts with the terms that the index serves; filter adds the rest.
	where  conditions
	filter func(*conditions)
	scan   func(*sql.Rows, *T) error
	id     func(T) model.ID
}

func (l listing[T]) page(ctx context.Context, q querier, span Span) (page Page[T], err error) {
	err = q.walk(ctx, func(q querier) error {
		page, err = l.read(ctx, q, span)
		return err
	})
	return page, err
}

func (l listing[T]) read(ctx context.Context, q querier, span Span) (Page[T], error) {
	before := model.ID(math.MaxInt64)
	if !span.Until.IsZero() {
		before = model.FirstIDAt(span.Until)
	}
	if span.Before != 0 {
		before = min(before, span.Before)
	}
	l.where.add(l.key+" < ?", before)
	if !span.Since.IsZero() {
		l.where.add(l.key+" >= ?", model.FirstIDAt(span.Since))
	}

	var page Page[T]
	indexed := l.where
	if l.filter != nil {
		l.filter(&l.where)
	}
	if len(l.where.terms) > len(indexed.terms) {
		floor, err := one[model.ID](ctx, q, fmt.Sprintf(`SELECT %s FROM %s WHERE %s ORDER BY %[1]s DESC LIMIT 1 OFFSET %[4]d`,
			l.key, l.table, &indexed, cmp.Or(span.Scan, scanLimit)), indexed.args...)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return page, err
		}
		l.where.add(l.key+" >= ?", floor)
		page.Next = floor
	}

	items, err := collect(ctx, q, l.scan, fmt.Sprintf(`SELECT %s FROM %s %s WHERE %s ORDER BY %s DESC LIMIT %d`,
		l.columns, l.table, l.joins, &l.where, l.key, span.Limit+1), l.where.args...)
	if page.Items = items; len(items) > span.Limit {
		page.Items = items[:span.Limit]
		page.Next = l.id(items[span.Limit-1])
	}
	return page, err
}
