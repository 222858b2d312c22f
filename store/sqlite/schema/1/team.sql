
-- Each certificate of the repository up to this revision has been sent to the team.
CREATE TABLE sent (
  team BLOB NOT NULL,
  repository BLOB NOT NULL,
  revision INTEGER NOT NULL,
  PRIMARY KEY (team, repository)
) STRICT, WITHOUT ROWID;

CREATE TABLE pauses (team BLOB PRIMARY KEY, until INTEGER NOT NULL) STRICT, WITHOUT ROWID;

CREATE TABLE refusals (n INTEGER PRIMARY KEY, id BLOB NOT NULL UNIQUE) STRICT;

-- Triggers keep this, since the process that forgets may know of no team.
-- Collecting removes an artifact only after its last certificate.
CREATE TABLE forgotten (id BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
CREATE TRIGGER forgetting BEFORE DELETE ON artifacts
WHEN EXISTS (SELECT 1 FROM certificates WHERE artifact = old.n)
BEGIN INSERT INTO forgotten VALUES (old.id) ON CONFLICT DO NOTHING; END;
CREATE TRIGGER finding_again AFTER INSERT ON artifacts
BEGIN DELETE FROM forgotten WHERE id = new.id; END;
