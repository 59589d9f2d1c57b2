package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/hooklab/hooklab/internal/store"
)

// binaryFormat is that of all parameters and results. As text, a body would double in size.
var binaryFormat = []int16{pgtype.BinaryFormatCode}

// statement collects parameters whose types are known here, which spares asking the server for them.
type statement struct {
	values [][]byte
	oids   []uint32
}

// add adds a parameter and gives its placeholder.
func (s *statement) add(p param) string {
	s.values, s.oids = append(s.values, p.value), append(s.oids, p.oid)
	return "$" + strconv.Itoa(len(s.values))
}

// query runs sql with the parameters, outside a transaction.
func (s *statement) query(ctx context.Context, conn *pgx.Conn, sql string, scan func(pgx.Rows) error) (err error) {
	rows := pgx.RowsFromResultReader(conn.TypeMap(), conn.PgConn().ExecParams(ctx, sql, s.values, s.oids, binaryFormat, binaryFormat))
	for err == nil && rows.Next() {
		err = scan(rows)
	}
	rows.Close()
	return errors.Join(err, rows.Err())
}

// param is a value as the server takes it. The driver's own encoder allocates for each element of an array.
type param struct {
	oid   uint32
	value []byte
}

var wire = binary.BigEndian

func number[Value ~int64](n Value) param {
	return param{pgtype.Int8OID, wire.AppendUint64(nil, uint64(n))}
}

// array starts an array, with room for elements of size bytes in all. Each is to follow after its length.
func array(element uint32, length, size int) []byte {
	const dimensions, flags, firstIndex = 1, 0, 1
	value := make([]byte, 0, 20+4*length+size)
	for _, field := range [...]uint32{dimensions, flags, element, uint32(length), firstIndex} {
		value = wire.AppendUint32(value, field)
	}
	return value
}

// numbers makes a bigint column.
func numbers[Row any, Value ~int | ~int32 | ~int64](rows []Row, field func(Row) Value) param {
	value := array(pgtype.Int8OID, len(rows), 8*len(rows))
	for _, row := range rows {
		value = wire.AppendUint64(wire.AppendUint32(value, 8), uint64(field(row)))
	}
	return param{pgtype.Int8ArrayOID, value}
}

// texts makes a text column.
func texts[Row any, Value ~string](rows []Row, field func(Row) Value) param {
	value := array(pgtype.TextOID, len(rows), sizeOf(rows, field))
	for _, row := range rows {
		text := store.Text(string(field(row)))
		value = append(wire.AppendUint32(value, uint32(len(text))), text...)
	}
	return param{pgtype.TextArrayOID, value}
}

// blobs makes a bytea column. Rows for which absent is true get NULL.
func blobs[Row any, Value ~string | ~[]byte](rows []Row, field func(Row) Value, absent func(Value) bool) param {
	value := array(pgtype.ByteaOID, len(rows), sizeOf(rows, field))
	for _, row := range rows {
		if blob := field(row); absent != nil && absent(blob) {
			value = wire.AppendUint32(value, math.MaxUint32)
		} else {
			value = append(wire.AppendUint32(value, uint32(len(blob))), blob...)
		}
	}
	return param{pgtype.ByteaArrayOID, value}
}

func isNil(blob []byte) bool { return blob == nil }

func sizeOf[Row any, Value ~string | ~[]byte](rows []Row, field func(Row) Value) (size int) {
	for _, row := range rows {
		size += len(field(row))
	}
	return size
}

// each makes a column of rows.
func each[Row, Value any](rows []Row, field func(Row) Value) []Value {
	column := make([]Value, len(rows))
	for i, row := range rows {
		column[i] = field(row)
	}
	return column
}

func itself[Value any](value Value) Value { return value }

// after rounds a wait up, so that nothing is due before it is over.
func after(wait time.Duration) int64 { return (wait + time.Millisecond - 1).Milliseconds() + 1 }
