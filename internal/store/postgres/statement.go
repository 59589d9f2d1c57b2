package postgres

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hooklab/hooklab/internal/store"
)

// binary is the format of all parameters and results. As text, a body would double in size.
var binary = []int16{pgtype.BinaryFormatCode}

// statement collects parameters whose types are known here, which spares asking the server for them.
type statement struct {
	args []any
	oids []uint32
}

// param adds a parameter and gives its placeholder.
func (s *statement) param(value any) string {
	var oid uint32
	switch value.(type) {
	case int64:
		oid = pgtype.Int8OID
	case []int64:
		oid = pgtype.Int8ArrayOID
	case []bool:
		oid = pgtype.BoolArrayOID
	case []string:
		oid = pgtype.TextArrayOID
	case [][]byte:
		oid = pgtype.ByteaArrayOID
	}
	s.args, s.oids = append(s.args, value), append(s.oids, oid)
	return "$" + strconv.Itoa(len(s.args))
}

func (s *statement) encode(types *pgtype.Map) (values [][]byte, err error) {
	values = make([][]byte, len(s.args))
	for i, arg := range s.args {
		var room int
		if blobs, ok := arg.([][]byte); ok {
			for _, blob := range blobs {
				room += 4 + len(blob)
			}
		}
		if values[i], err = types.Encode(s.oids[i], pgtype.BinaryFormatCode, arg, make([]byte, 0, 128+room)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// query runs sql with the parameters, outside a transaction.
func (s *statement) query(ctx context.Context, conn *pgx.Conn, sql string, scan func(pgx.Rows) error) error {
	values, err := s.encode(conn.TypeMap())
	if err != nil {
		return err
	}
	rows := pgx.RowsFromResultReader(conn.TypeMap(), conn.PgConn().ExecParams(ctx, sql, values, s.oids, binary, binary))
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	rows.Close()
	return errors.Join(err, rows.Err())
}

// each makes a column of rows.
func each[Row, Value any](rows []Row, value func(Row) Value) []Value {
	column := make([]Value, len(rows))
	for i, row := range rows {
		column[i] = value(row)
	}
	return column
}

// numbers makes a bigint column.
func numbers[Row any, Value ~int | ~int32 | ~int64](rows []Row, value func(Row) Value) []int64 {
	return each(rows, func(row Row) int64 { return int64(value(row)) })
}

// texts makes a text column.
func texts[Row any, Value ~string](rows []Row, value func(Row) Value) []string {
	return each(rows, func(row Row) string { return store.Text(string(value(row))) })
}

// after rounds a wait up, so that nothing is due before it is over.
func after(wait time.Duration) int64 { return (wait + time.Millisecond - 1).Milliseconds() + 1 }
