
-- id covers the repository, the plan and the snapshot. plan covers the first two.
CREATE TABLE runs (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  plan BLOB NOT NULL,
  started INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL
) STRICT;
CREATE INDEX runs_by_plan ON runs (plan);

-- open_until is the expiry of a request that has no decision, and else 0.
CREATE TABLE requests (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  repository BLOB NOT NULL,
  expires INTEGER NOT NULL,
  open_until INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL
) STRICT;
CREATE INDEX requests_by_repository ON requests (repository);

CREATE TABLE watchers (
  repository BLOB NOT NULL,
  name BLOB NOT NULL,
  until INTEGER NOT NULL,
  PRIMARY KEY (repository, name)
) STRICT, WITHOUT ROWID;
