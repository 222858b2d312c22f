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

-- The triggers below keep two tables that spare a reader from visiting every artifact.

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

CREATE TRIGGER artifact_put AFTER INSERT ON artifacts BEGIN
  INSERT INTO totals (repository, artifacts) VALUES (new.repository, 1) ON CONFLICT DO UPDATE SET artifacts = artifacts + 1;
  UPDATE artifacts SET revision = revision WHERE n = new.n; -- to shelve it
END;
CREATE TRIGGER artifact_shelved AFTER UPDATE OF revision ON artifacts BEGIN
  INSERT INTO shelves VALUES (new.repository, new.revision >> 6, CAST(new.name || ' ' || new.scope AS BLOB))
  ON CONFLICT DO UPDATE SET subjects = CAST(subjects || iif(instr(subjects, new.name), '', ' ' || new.name)
    || iif(instr(subjects, new.scope), '', ' ' || new.scope) AS BLOB);
END;
-- This runs before the artifact's rows in other tables go, after which nothing says whose they were.
CREATE TRIGGER artifact_removed BEFORE DELETE ON artifacts BEGIN
  UPDATE totals SET artifacts = artifacts - 1,
    certificates = certificates - (SELECT count(*) FROM certificates WHERE artifact = old.n),
    claims = claims - (SELECT count(*) FROM claims own WHERE artifact = old.n AND NOT EXISTS (
      SELECT 1 FROM claims c CROSS JOIN artifacts a ON a.n = c.artifact WHERE c.id = own.id AND a.n != old.n AND a.repository = old.repository))
  WHERE repository = old.repository;
END;
CREATE TRIGGER claim_put AFTER INSERT ON claims BEGIN
  UPDATE totals SET claims = claims + 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = new.artifact) AND NOT EXISTS (
    SELECT 1 FROM claims c CROSS JOIN artifacts a ON a.n = c.artifact WHERE c.id = new.id AND a.n != new.artifact AND a.repository = totals.repository);
END;
CREATE TRIGGER certificate_put AFTER INSERT ON certificates BEGIN
  UPDATE totals SET certificates = certificates + 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = new.artifact);
END;
CREATE TRIGGER certificate_removed AFTER DELETE ON certificates BEGIN
  UPDATE totals SET certificates = certificates - 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = old.artifact);
END;
CREATE TRIGGER attempt_put AFTER INSERT ON attempts BEGIN
  INSERT INTO totals (repository, attempts, tokens) VALUES (new.repository, 1, new.tokens)
  ON CONFLICT DO UPDATE SET attempts = attempts + 1, tokens = tokens + new.tokens;
END;
CREATE TRIGGER attempt_removed AFTER DELETE ON attempts BEGIN
  UPDATE totals SET attempts = attempts - 1, tokens = tokens - old.tokens WHERE repository = old.repository;
END;
