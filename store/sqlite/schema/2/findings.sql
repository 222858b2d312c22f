
-- revision is the store's version when the row was put. text is case-folded, and comes last so that only a search reads it.
CREATE TABLE findings (
  revision INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  topic BLOB NOT NULL UNIQUE,
  repository BLOB NOT NULL,
  used INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL,
  text BLOB NOT NULL
) STRICT;
CREATE INDEX findings_by_repository ON findings (repository);

-- An inverted index. A key is a hash of the repository and a word, a name or a file.
CREATE TABLE finding_keys (key INTEGER NOT NULL, finding INTEGER NOT NULL, PRIMARY KEY (key, finding)) STRICT, WITHOUT ROWID;
