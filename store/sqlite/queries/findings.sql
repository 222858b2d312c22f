
-- name: put finding.
INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?);
-- name: put finding key.
INSERT INTO finding_keys VALUES (?, ?);
-- name: remove finding.
DELETE FROM findings WHERE revision = ?;
-- name: remove finding key.
DELETE FROM finding_keys WHERE key = ? AND finding = ?;
-- name: remember forgetting.
INSERT INTO forgotten VALUES (?) ON CONFLICT DO NOTHING;
-- name: undo forgetting.
DELETE FROM forgotten WHERE id = ?;
-- name: use finding.
UPDATE findings SET used = ?2 WHERE id = ?1 AND used < ?2;

-- name: finding.
SELECT id, checksum, body, revision FROM findings WHERE revision = ?;
-- name: finding by id.
SELECT id, checksum, body, revision FROM findings WHERE id = ?;
-- name: finding by topic.
SELECT id, checksum, body, revision FROM findings WHERE topic = ?;
-- name: findings by prefix.
SELECT id FROM findings WHERE +repository = ? AND id BETWEEN ? AND ? LIMIT 2;
-- name: findings with key.
SELECT finding FROM finding_keys WHERE key = ? ORDER BY finding DESC LIMIT ?;
-- name: latest findings.
SELECT revision FROM findings WHERE repository = ? ORDER BY revision DESC LIMIT ?;
-- name: finding texts.
SELECT revision, text FROM findings WHERE repository = ? ORDER BY revision DESC;
-- name: count findings.
SELECT count(*) FROM findings WHERE repository = ?;
-- name: unsent findings.
SELECT id, checksum, body, revision FROM findings WHERE repository = ? AND revision > ? ORDER BY revision LIMIT ?;
-- name: all findings unused since.
SELECT id, checksum, body, revision FROM findings WHERE used < ?;
-- name: all findings.
SELECT id, checksum, body, revision, repository FROM findings;

-- name: all certificates containing.
SELECT id, checksum, body, revision FROM certificates WHERE instr(body, ?) ORDER BY revision DESC;
