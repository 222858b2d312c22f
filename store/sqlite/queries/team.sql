
-- name: sent revision.
SELECT coalesce(max(revision), 0) FROM sent WHERE team = ? AND repository = ?;
-- name: unsent.
SELECT c.n FROM artifacts a INDEXED BY artifacts_by_revision CROSS JOIN certificates c ON c.artifact = a.n
WHERE a.repository = ?1 AND a.revision > ?2 AND c.revision > ?2 ORDER BY c.revision LIMIT ?3;
-- name: mark sent.
INSERT INTO sent VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET revision = max(revision, excluded.revision);

-- name: refuse.
INSERT INTO refusals (id) VALUES (?) ON CONFLICT DO NOTHING;
-- name: trim refusals.
DELETE FROM refusals WHERE n <= (SELECT max(n) FROM refusals) - 8192;
-- name: unwanted.
SELECT 1 FROM forgotten WHERE id = ?1 UNION ALL SELECT 1 FROM refusals WHERE id = ?1;

-- name: pause.
REPLACE INTO pauses VALUES (?, ?);
-- name: paused until.
SELECT coalesce(max(until), 0) FROM pauses WHERE team = ?;
