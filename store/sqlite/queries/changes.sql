
-- name: sync at commits.
PRAGMA synchronous = FULL;

-- name: put change.
INSERT INTO changes (id, worktree, serial, updated, checksum, body, bulk) VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING;
-- name: update change.
UPDATE changes SET serial = ?3, updated = ?4, checksum = ?5, body = ?6, bulk = ?7 WHERE id = ?1 AND worktree = ?2 AND serial = ?3 - 1;
-- name: changes by prefix.
SELECT id, checksum, body, bulk FROM changes WHERE +worktree = ? AND id BETWEEN ? AND ? LIMIT 2;
-- name: changes.
SELECT id, checksum, body FROM changes WHERE worktree = ? ORDER BY n DESC LIMIT ?;
-- name: all changes.
SELECT id, checksum, body, bulk FROM changes;
-- name: collect changes.
DELETE FROM changes WHERE updated < ? AND NOT instr(?, id);
