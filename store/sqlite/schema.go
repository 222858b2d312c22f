package sqlite

import (
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// applicationID marks a database as Needle's. It spells "Ndle".
const applicationID = 0x4e646c65

//go:embed queries schema
var sqlFiles embed.FS

// script joins the SQL files of a folder, in order of name.
func script(folder string) string {
	var text strings.Builder
	files, _ := sqlFiles.ReadDir(folder) // embedded files cannot fail to be read
	for _, file := range files {
		content, _ := sqlFiles.ReadFile(folder + "/" + file.Name())
		text.Write(content)
	}
	return text.String()
}

// A migration takes a database one version further: it runs the scripts of a folder, and then
// converts what SQL cannot read. One that has been released never changes: add another.
type migration struct {
	folder  string
	convert func(*conn) error
}

func migrations() []migration {
	return []migration{{folder: "schema/1"}, {"schema/2", func(c *conn) error {
		if err := c.convertFreeText(); err != nil {
			return err
		}
		return c.describeArtifacts()
	}}}
}

func (m migration) apply(c *conn) error {
	if err := c.db.Exec(script(m.folder)); err != nil || m.convert == nil {
		return err
	}
	return m.convert(c)
}

// upgrade brings a new or older database to the last of the migrations. It writes
// nothing to one that is up to date, or that it refuses.
func (c *conn) upgrade(steps []migration) error {
	deadline := time.Now().Add(lockTimeout)
	for {
		// The switch to WAL raises a read lock to a write lock. When two
		// processes try that at once, SQLite fails one without waiting.
		err := c.tryUpgrade(steps)
		if !errors.Is(err, sqlite3.BUSY) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(rand.N(4 * time.Millisecond))
	}
}

func (c *conn) tryUpgrade(steps []migration) error {
	var version int
	identify := func() (err error) {
		version, err = c.identify(len(steps))
		return err
	}
	if err := c.transact("begin read", identify); err != nil {
		return err
	}
	if version == 0 {
		if err := c.exec("allow shrinking"); err != nil {
			return err
		}
	}
	// Asked every time, since a copy made by other tools may have lost the mode.
	if err := c.exec("use wal"); err != nil || version == len(steps) {
		return err
	}
	return c.transact("begin write", func() error {
		// Another process may have got here first.
		if err := identify(); err != nil || version == len(steps) {
			return err
		}
		for _, step := range steps[version:] {
			if err := step.apply(c); err != nil {
				return err
			}
		}
		return c.db.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
	})
}

// identify returns the schema's version, which is 0 for an empty database.
func (c *conn) identify(known int) (int, error) {
	application, err := c.number("application")
	if err != nil {
		return 0, err
	}
	version, err := c.number("schema version")
	switch {
	case err != nil:
		return 0, err
	case application == applicationID && version > int64(known):
		return 0, newerSchema(version, known)
	case application == applicationID && version < 1:
		return 0, damage("it has no schema version")
	case application == applicationID:
		return int(version), nil
	}
	objects, err := c.number("count schema")
	if err == nil && (application != 0 || version != 0 || objects != 0) {
		err = errForeign
	}
	return 0, err
}
