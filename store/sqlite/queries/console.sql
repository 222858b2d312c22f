
-- name: artifact.
SELECT n, word FROM artifacts WHERE id = ?;
-- name: days.
SELECT day, name, total FROM counters WHERE repository = ? AND day >= ? ORDER BY day;
-- name: describe artifact.
UPDATE artifacts SET type = ?2, cites = ?3, revision = revision WHERE id = ?1;
