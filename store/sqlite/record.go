package sqlite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/digest"
)

// seal encodes a row's body, with a checksum that ties all of it to the row's
// key. An ID alone would leave out notes, origins and times.
func seal(key []byte, record any) (checksum, body []byte, err error) {
	if body, err = codec.Marshal(record); err != nil {
		return nil, nil, err
	}
	return checksumOf(key, body), body, nil
}

// unseal decodes a row whose first columns are its key, checksum and body.
func unseal(what string, row *sqlite3.Stmt, record any) error {
	body := row.ColumnBlob(2, nil)
	if !holds(row, 1, checksumOf(row.ColumnRawBlob(0), body)) {
		return mismatch(what, row, "checksum")
	}
	if err := codec.Unmarshal(body, record); err != nil {
		return mismatch(what, row, "format ("+err.Error()+")")
	}
	return nil
}

func checksumOf(key, body []byte) []byte {
	sum := digest.New("needle row 1").Text(string(key)).ID(sha256.Sum256(body)).Sum()
	return sum[:]
}

func holds(row *sqlite3.Stmt, column int, value []byte) bool {
	return bytes.Equal(row.ColumnRawBlob(column), value)
}

func mismatch(what string, row *sqlite3.Stmt, with string) error {
	return damage(fmt.Sprintf("%s %.6x does not match its %s", what, row.ColumnRawBlob(0), with))
}

// An instant is a time as seconds and nanoseconds, which no encoding rounds.
type instant [2]int64

func instantOf(t time.Time) instant { return instant{t.Unix(), int64(t.Nanosecond())} }

func (i instant) time() time.Time { return time.Unix(i[0], i[1]).UTC() }
