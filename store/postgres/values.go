package postgres

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/jackc/pgx/v5/pgproto3"
)

// encode returns a statement's argument as the server takes it. Every column is a bytea, a number or a boolean, or an array of those.
func encode(argument any) (value []byte, format int16) {
	switch argument := argument.(type) {
	case []byte:
		return append([]byte{}, argument...), pgproto3.BinaryFormat // nil would be NULL
	case [][]byte:
		return array(argument, `"\\x%x"`), pgproto3.TextFormat
	case []int64:
		return array(argument, "%d"), pgproto3.TextFormat
	default:
		return fmt.Append(nil, argument), pgproto3.TextFormat
	}
}

func array[T any](items []T, verb string) []byte {
	text := []byte("{")
	for _, item := range items {
		text = append(fmt.Appendf(text, verb, item), ',')
	}
	return append(bytes.TrimSuffix(text, []byte(",")), '}')
}

// decode stores the columns of a row, which is in the binary format.
func decode(row [][]byte, into []any) error {
	if len(row) != len(into) {
		return fmt.Errorf("a row has %d columns, and %d were expected", len(row), len(into))
	}
	for i, column := range row {
		if target, ok := into[i].(*[]byte); ok {
			*target = bytes.Clone(column)
			continue
		}
		var number int64
		switch len(column) {
		case 1:
			number = int64(column[0])
		case 4:
			number = int64(int32(binary.BigEndian.Uint32(column)))
		case 8:
			number = int64(binary.BigEndian.Uint64(column))
		default:
			return fmt.Errorf("column %d of a row is not a number", i+1)
		}
		switch target := into[i].(type) {
		case *bool:
			*target = number != 0
		case *int:
			*target = int(number)
		case *int64:
			*target = number
		case *uint64:
			*target = uint64(number)
		default:
			return fmt.Errorf("column %d of a row cannot be read into a %T", i+1, target)
		}
	}
	return nil
}
