
-- name: put run.
INSERT OR REPLACE INTO runs (id, plan, started, checksum, body) VALUES (?, ?, ?, ?, ?);
-- name: trim runs.
DELETE FROM runs WHERE n IN (SELECT n FROM runs WHERE plan = ? ORDER BY n DESC LIMIT -1 OFFSET 8);
-- name: runs.
SELECT id, checksum, body FROM runs WHERE plan = ?;
-- name: all runs.
SELECT id, checksum, body FROM runs;
-- name: collect runs.
DELETE FROM runs WHERE started < ?;

-- name: put request.
INSERT INTO requests (id, open_until, checksum, body, repository, expires) VALUES (?, ?, ?, ?, ?, ?);
-- name: answer request.
UPDATE requests SET open_until = ?2, checksum = ?3, body = ?4 WHERE id = ?1 AND repository = ?5 AND expires = ?6;
-- name: request.
SELECT id, checksum, body FROM requests WHERE id = ?;
-- name: requests.
SELECT id, checksum, body FROM requests WHERE repository = ? ORDER BY open_until > ? DESC, n DESC LIMIT ?;
-- name: all requests.
SELECT id, checksum, body FROM requests;
-- name: collect requests.
DELETE FROM requests WHERE expires < ?;

-- name: put watcher.
INSERT OR REPLACE INTO watchers VALUES (?, ?, ?);
-- name: drop watchers.
DELETE FROM watchers WHERE repository = ? AND until <= ?;
-- name: watchers.
SELECT count(*) FROM watchers WHERE repository = ? AND until > ?;
