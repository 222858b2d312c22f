-- Each statement follows its name. One that reads a sealed row returns its key,
-- checksum and body first.

-- name: begin.
BEGIN ISOLATION LEVEL READ COMMITTED;
-- name: limit idling.
SET LOCAL idle_in_transaction_session_timeout = '10s';
-- name: commit.
COMMIT;
-- name: rollback.
ROLLBACK;
-- name: lock.
SELECT pg_advisory_xact_lock(key) FROM unnest($1::bigint[]) key;

-- name: prepare schema.
DO $$ BEGIN
  PERFORM pg_advisory_xact_lock(x'4e646c65'::bigint);
  -- IF NOT EXISTS would need the right to create a schema that an administrator has made.
  IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'needle') THEN
    CREATE SCHEMA needle;
  END IF;
  IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'needle' AND tablename = 'version') THEN
    CREATE TABLE needle.version AS SELECT 0 AS version;
    CREATE FUNCTION needle.expect(known bigint) RETURNS void LANGUAGE plpgsql AS $expect$
    DECLARE present integer := (SELECT version FROM needle.version);
    BEGIN
      IF present > known THEN
        RAISE 'its schema has version %, which is newer than this Needle''s %: upgrade Needle', present, known;
      ELSIF present < known THEN
        RAISE 'its schema has the older version %', present USING ERRCODE = 'ND001';
      END IF;
    END $expect$;
  END IF;
END $$;
-- name: schema version.
SELECT version FROM needle.version;
-- name: set schema version.
UPDATE needle.version SET version = $1;
-- name: expect schema.
SELECT needle.expect($1);

-- name: version.
SELECT coalesce(sum(ticks), 0)::bigint FROM needle.clock;
-- name: tick.
INSERT INTO needle.clock VALUES (pg_backend_pid() % 64, 1) ON CONFLICT (hand) DO UPDATE SET ticks = clock.ticks + 1;

-- name: certificates by id.
SELECT id, checksum, body, revision FROM needle.certificates WHERE id = ANY ($1) AND length(body) <= $2;
-- name: put certificate.
INSERT INTO needle.certificates AS c (id, artifact, repository, word, topic, name, scope, claims, used, checksum, body)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
ON CONFLICT (id) DO UPDATE SET artifact = $2, repository = $3, word = $4, topic = $5, name = $6, scope = $7, claims = $8,
  used = greatest(c.used, $9), checksum = $10, body = $11, revision = excluded.revision;
-- name: trim certificates.
DELETE FROM needle.certificates WHERE id = ANY (ARRAY(
  SELECT id FROM needle.certificates WHERE artifact = $1 AND id != $2 ORDER BY used DESC, revision DESC OFFSET $3));
-- name: candidates.
SELECT id, checksum, body, revision FROM needle.certificates WHERE word = $1 ORDER BY revision DESC;
-- name: find.
SELECT id, checksum, body, revision FROM (
  SELECT *, sum(length(body)) OVER (ORDER BY revision DESC ROWS UNBOUNDED PRECEDING) AS total FROM (
    SELECT id, checksum, body, revision FROM needle.certificates
    WHERE topic = $1 AND length(id) = 32 AND length(checksum) = 32 AND length(body) <= $2
    ORDER BY revision DESC LIMIT $3
  ) latest
) summed WHERE total <= $4 ORDER BY revision DESC;
-- name: list.
SELECT id, checksum, body, revision FROM needle.certificates c
WHERE repository = $1
  AND NOT EXISTS (SELECT FROM unnest($2::bytea[]) part WHERE position(part IN name) = 0 AND position(part IN scope) = 0)
  AND NOT EXISTS (SELECT FROM needle.certificates WHERE artifact = c.artifact AND revision > c.revision)
ORDER BY revision DESC LIMIT $3;
-- name: artifacts by prefix.
SELECT DISTINCT artifact FROM needle.certificates
WHERE repository = $1 AND artifact BETWEEN $2 AND $3 AND length(artifact) = 32 LIMIT 2;
-- name: forget.
DELETE FROM needle.certificates WHERE artifact = $1;

-- name: supersede failure.
UPDATE needle.attempts SET failure = false WHERE id = $1 AND failure;
-- name: put attempt.
INSERT INTO needle.attempts (id, failure, repository, started, tokens, yield, checksum, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);
-- name: failure.
SELECT id, checksum, body FROM needle.attempts WHERE id = $1 AND failure ORDER BY n DESC LIMIT 1;

-- name: put proof.
WITH put AS (INSERT INTO needle.proofs VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING RETURNING id)
INSERT INTO needle.clock SELECT pg_backend_pid() % 64, 1 FROM put ON CONFLICT (hand) DO UPDATE SET ticks = clock.ticks + 1;
-- name: proofs by prefix.
SELECT id, checksum, body FROM needle.proofs WHERE repository = $1 AND id BETWEEN $2 AND $3 LIMIT 2;

-- name: promote.
INSERT INTO needle.promotions VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (repository, kind) DO UPDATE SET expires = $3, checksum = $4, body = $5;
-- name: demote.
DELETE FROM needle.promotions WHERE repository = $1 AND kind = $2;
-- name: promotions.
SELECT kind, checksum, body FROM needle.promotions WHERE repository = $1 ORDER BY kind;

-- name: count.
INSERT INTO needle.counters VALUES ($1, $2, $3, $4)
ON CONFLICT (repository, day, name) DO UPDATE SET total = counters.total + excluded.total;
-- name: use certificates.
UPDATE needle.certificates SET used = $2
WHERE id = ANY (ARRAY(SELECT id FROM needle.certificates WHERE id = ANY ($1) AND used < $2 FOR UPDATE SKIP LOCKED));
-- name: use proofs.
UPDATE needle.proofs SET used = $2
WHERE id = ANY (ARRAY(SELECT id FROM needle.proofs WHERE id = ANY ($1) AND used < $2 FOR UPDATE SKIP LOCKED));
-- name: stats.
SELECT
  (SELECT count(DISTINCT artifact) FROM needle.certificates WHERE repository = $1),
  (SELECT count(*) FROM needle.certificates WHERE repository = $1),
  (SELECT count(DISTINCT claim) FROM needle.certificates, unnest(claims) claim WHERE repository = $1),
  count(*), coalesce(sum(tokens), 0)::bigint
FROM needle.attempts WHERE repository = $1;
-- name: counters.
SELECT name, sum(total)::bigint FROM needle.counters WHERE repository = $1 GROUP BY name;

-- name: collect certificates.
WITH gone AS (DELETE FROM needle.certificates WHERE used < $1 RETURNING artifact)
SELECT count(*), count(DISTINCT artifact) FILTER (
  WHERE NOT EXISTS (SELECT FROM needle.certificates WHERE artifact = gone.artifact AND used >= $1)) FROM gone;
-- name: collect proofs.
WITH gone AS (DELETE FROM needle.proofs WHERE used < $1 RETURNING id) SELECT count(*) FROM gone;
-- name: collect attempts.
WITH gone AS (
  DELETE FROM needle.attempts WHERE started < $1 AND NOT EXISTS (SELECT FROM needle.certificates c WHERE c.id = ANY (yield))
  RETURNING n
) SELECT count(*) FROM gone;
-- name: collect promotions.
DELETE FROM needle.promotions WHERE expires < $1;

-- name: has findings.
SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'needle' AND tablename = 'findings');
-- name: certificates containing.
SELECT id, checksum, body, revision FROM needle.certificates
WHERE length(body) <= $2 AND position($1 IN body) > 0 ORDER BY revision DESC;
-- name: put finding.
INSERT INTO needle.findings AS f (topic, id, repository, keys, text, kept, used, checksum, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (topic) DO UPDATE SET id = $2, repository = $3, keys = $4, text = $5, kept = $6, used = $7, checksum = $8, body = $9,
  revision = excluded.revision
WHERE f.kept <= $6 OR f.kept > $7;
-- name: findings with key.
SELECT id, checksum, body, revision FROM needle.findings
WHERE repository = $1 AND length(body) <= $2 AND keys && $3::bigint[] ORDER BY revision DESC LIMIT $4;
-- name: findings like.
WITH postings AS (
  SELECT topic, ln(2000.0 / count(*) OVER (PARTITION BY key)) AS weight FROM unnest($3::bigint[]) key,
    LATERAL (SELECT topic FROM needle.findings WHERE keys @> ARRAY[key] LIMIT 1000) having_key
  UNION ALL (SELECT topic, 0 FROM needle.findings WHERE repository = $1 ORDER BY revision DESC LIMIT $4)
)
SELECT id, checksum, body, revision FROM (SELECT topic, sum(weight) AS score FROM postings GROUP BY topic) scored
JOIN needle.findings USING (topic) WHERE repository = $1 AND length(body) <= $2 ORDER BY score DESC, revision DESC LIMIT $4;
-- name: list findings.
SELECT id, checksum, body, revision FROM needle.findings WHERE repository = $1 AND length(body) <= $2 AND revision <= $4
  AND NOT EXISTS (SELECT FROM unnest($3::bytea[]) part WHERE position(part IN text) = 0)
ORDER BY revision DESC LIMIT $5;
-- name: count findings.
SELECT count(*) FROM needle.findings
WHERE repository = $1 AND NOT EXISTS (SELECT FROM unnest($2::bytea[]) part WHERE position(part IN text) = 0);
-- name: findings by prefix.
SELECT id, checksum, body, revision FROM needle.findings WHERE repository = $1 AND length(body) <= $2 AND id BETWEEN $3 AND $4 LIMIT 2;
-- name: forget finding.
DELETE FROM needle.findings WHERE id = $1;
-- name: use findings.
UPDATE needle.findings SET used = $2
WHERE topic = ANY (ARRAY(SELECT topic FROM needle.findings WHERE id = ANY ($1) AND used < $2 FOR UPDATE SKIP LOCKED));
-- name: collect findings.
WITH gone AS (DELETE FROM needle.findings WHERE used < $1 RETURNING id) SELECT count(*) FROM gone;
