-- Each statement follows its name. One that reads a sealed row returns its key,
-- checksum and body first.

-- name: begin read.
BEGIN;
-- name: begin write.
BEGIN IMMEDIATE;
-- name: commit.
COMMIT;
-- name: rollback.
ROLLBACK;

-- name: data version.
PRAGMA data_version;
-- name: schema version.
PRAGMA user_version;
-- name: triggers made.
PRAGMA temp.user_version;
-- name: application.
PRAGMA application_id;
-- name: count schema.
SELECT count(*) FROM sqlite_schema;
-- name: allow shrinking.
PRAGMA auto_vacuum = INCREMENTAL;
-- name: shrink.
PRAGMA incremental_vacuum;
-- name: use wal.
PRAGMA journal_mode = WAL;
-- name: sync at checkpoints.
PRAGMA synchronous = NORMAL;

-- name: version.
SELECT version FROM clock;
-- name: tick.
UPDATE clock SET version = version + 1 RETURNING version;

-- name: put artifact.
INSERT INTO artifacts (id, repository, word, name, scope, revision, type, cites) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE SET revision = excluded.revision
RETURNING n;
-- name: put claim.
INSERT INTO claims VALUES (?, ?) ON CONFLICT DO NOTHING;
-- name: put certificate.
INSERT INTO certificates (id, artifact, revision, used, checksum, body) VALUES (?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE
SET revision = excluded.revision, used = max(used, excluded.used), checksum = excluded.checksum, body = excluded.body
RETURNING n;
-- name: count certificates.
SELECT count(*) FROM certificates WHERE artifact = ?;
-- name: trim certificates.
DELETE FROM certificates WHERE n IN (SELECT n FROM certificates WHERE artifact = ? AND n != ? ORDER BY used, revision LIMIT ?);
-- name: certificate by id.
SELECT id, checksum, body, revision FROM certificates WHERE id = ?;
-- name: certificate.
SELECT id, checksum, body, revision FROM certificates WHERE n = ?;
-- name: latest certificate.
SELECT id, checksum, body, revision FROM certificates WHERE artifact = ? ORDER BY revision DESC LIMIT 1;
-- name: candidates.
SELECT c.n, c.revision FROM artifacts a INDEXED BY artifacts_by_word CROSS JOIN certificates c ON c.artifact = a.n
WHERE a.repository = ? AND a.word = ? ORDER BY c.revision DESC;
-- name: shelves.
SELECT shelf, subjects FROM shelves INDEXED BY shelves_by_number WHERE repository = ? AND shelf <= ? >> 6 ORDER BY shelf DESC;
-- name: shelved artifacts.
SELECT n, name, scope, word, cites FROM artifacts
WHERE repository = ?1 AND revision BETWEEN ?2 << 6 AND min((?2 << 6) + 63, ?3) AND (instr(name, ?4) OR instr(scope, ?4) OR instr(cites, ?4))
  AND (length(?5) = 0 OR type = ?5)
ORDER BY revision DESC;
-- name: artifacts by prefix.
SELECT id FROM artifacts WHERE +repository = ? AND id BETWEEN ? AND ? LIMIT 2;
-- name: forget.
DELETE FROM artifacts WHERE id = ?;

-- name: supersede failure.
UPDATE attempts SET failure = 0 WHERE id = ? AND failure;
-- name: put attempt.
INSERT INTO attempts (id, failure, repository, started, tokens, checksum, body) VALUES (?, ?, ?, ?, ?, ?, ?)
RETURNING n;
-- name: put yield.
INSERT INTO yields VALUES (?, ?) ON CONFLICT DO NOTHING;
-- name: failure.
SELECT id, checksum, body FROM attempts WHERE id = ? AND failure;

-- name: count proof.
SELECT count(*) FROM proofs WHERE id = ?;
-- name: put proof.
INSERT INTO proofs (id, repository, used, checksum, body) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING;
-- name: proofs by prefix.
SELECT id FROM proofs WHERE repository = ? AND id BETWEEN ? AND ? LIMIT 2;
-- name: proof.
SELECT id, checksum, body FROM proofs WHERE id = ?;

-- name: promote.
REPLACE INTO promotions VALUES (?, ?, ?, ?, ?);
-- name: demote.
DELETE FROM promotions WHERE repository = ? AND kind = ?;
-- name: promotions.
SELECT kind, checksum, body, repository FROM promotions WHERE repository = ? ORDER BY kind;

-- name: count.
INSERT INTO counters VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET total = total + excluded.total;
-- name: use certificate.
UPDATE certificates SET used = ?2 WHERE id = ?1 AND used < ?2;
-- name: use proof.
UPDATE proofs SET used = ?2 WHERE id = ?1 AND used < ?2;
-- name: stats.
SELECT artifacts, certificates, claims, attempts, tokens FROM totals WHERE repository = ?;
-- name: counters.
SELECT name, sum(total) FROM counters WHERE repository = ? GROUP BY name;

-- name: collect certificates.
DELETE FROM certificates WHERE used < ?;
-- name: collect artifacts.
DELETE FROM artifacts WHERE NOT EXISTS (SELECT 1 FROM certificates WHERE artifact = artifacts.n);
-- name: reorder artifacts.
UPDATE artifacts SET revision = (SELECT max(revision) FROM certificates WHERE artifact = artifacts.n)
WHERE NOT EXISTS (SELECT 1 FROM certificates WHERE artifact = artifacts.n AND revision = artifacts.revision);
-- name: collect shelves.
DELETE FROM shelves WHERE NOT EXISTS (
  SELECT 1 FROM artifacts WHERE repository = shelves.repository AND revision BETWEEN shelf << 6 AND (shelf << 6) + 63);
-- name: collect proofs.
DELETE FROM proofs WHERE used < ?;
-- name: collect attempts.
DELETE FROM attempts WHERE started < ? AND n NOT IN (SELECT attempt FROM yields);
-- name: collect promotions.
DELETE FROM promotions WHERE expires < ?;

-- name: check integrity.
PRAGMA integrity_check(1);
-- name: check references.
PRAGMA foreign_key_check;
-- name: all certificates.
SELECT c.id, c.checksum, c.body, c.revision, a.id, a.repository, a.word
FROM certificates c JOIN artifacts a ON a.n = c.artifact;
-- name: all attempts.
SELECT id, checksum, body FROM attempts;
-- name: all proofs.
SELECT id, checksum, body, repository FROM proofs;
-- name: all promotions.
SELECT kind, checksum, body, repository FROM promotions;
