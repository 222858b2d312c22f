-- Text is stored as BLOB, since a path or a name may hold any bytes. Times are
-- microseconds since 1970. A body is CBOR, and its checksum also covers its key.

-- One row. It rises with each write that Candidates, Promotions or Proof would report.
CREATE TABLE clock (version INTEGER NOT NULL) STRICT;
INSERT INTO clock VALUES (1);

-- name and scope are case-folded. revision is that of the latest certificate.
CREATE TABLE artifacts (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  repository BLOB NOT NULL,
  word BLOB NOT NULL,
  name BLOB NOT NULL,
  scope BLOB NOT NULL,
  revision INTEGER NOT NULL
) STRICT;
CREATE INDEX artifacts_by_word ON artifacts (repository, word);
CREATE INDEX artifacts_by_revision ON artifacts (repository, revision, name, scope);

CREATE TABLE claims (
  artifact INTEGER NOT NULL REFERENCES artifacts ON DELETE CASCADE,
  id BLOB NOT NULL,
  PRIMARY KEY (artifact, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_id ON claims (id);

-- used has no index, so that marking a hit changes one page.
CREATE TABLE certificates (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  artifact INTEGER NOT NULL REFERENCES artifacts ON DELETE CASCADE,
  revision INTEGER NOT NULL,
  used INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL
) STRICT;
CREATE INDEX certificates_by_artifact ON certificates (artifact, revision);

-- failure is set while the attempt is the latest with its key, and stored no certificate.
CREATE TABLE attempts (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL,
  failure INTEGER NOT NULL,
  repository BLOB NOT NULL,
  started INTEGER NOT NULL,
  tokens INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL
) STRICT;
CREATE UNIQUE INDEX failures ON attempts (id) WHERE failure;

CREATE TABLE yields (
  certificate INTEGER NOT NULL REFERENCES certificates ON DELETE CASCADE,
  attempt INTEGER NOT NULL,
  PRIMARY KEY (certificate, attempt)
) STRICT, WITHOUT ROWID;

CREATE TABLE proofs (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  repository BLOB NOT NULL,
  used INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL
) STRICT;

CREATE TABLE promotions (
  repository BLOB NOT NULL,
  kind BLOB NOT NULL,
  expires INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL,
  PRIMARY KEY (repository, kind)
) STRICT, WITHOUT ROWID;

-- day counts from 1970, in UTC.
CREATE TABLE counters (
  repository BLOB NOT NULL,
  day INTEGER NOT NULL,
  name BLOB NOT NULL,
  total INTEGER NOT NULL,
  PRIMARY KEY (repository, day, name)
) STRICT, WITHOUT ROWID;

-- The last two tables spare a reader from visiting every artifact. triggers.sql keeps them.

-- A shelf is 64 revisions. subjects holds the name and scope of each artifact on it, and
-- perhaps of some that have left, so a search opens only the shelves that hold its words.
CREATE TABLE shelves (repository BLOB NOT NULL, shelf INTEGER NOT NULL, subjects BLOB NOT NULL) STRICT;
CREATE UNIQUE INDEX shelves_by_number ON shelves (repository, shelf);

-- claims counts distinct IDs.
CREATE TABLE totals (
  repository BLOB PRIMARY KEY,
  artifacts INTEGER DEFAULT 0,
  certificates INTEGER DEFAULT 0,
  claims INTEGER DEFAULT 0,
  attempts INTEGER DEFAULT 0,
  tokens INTEGER DEFAULT 0
) STRICT, WITHOUT ROWID;
