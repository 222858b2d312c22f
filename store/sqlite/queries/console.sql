
-- name: artifact.
SELECT n, word FROM artifacts WHERE id = ?;
-- name: days.
SELECT day, name, total FROM counters WHERE repository = ? AND day >= ? ORDER BY day;
