
-- The bulk comes last, so that a listing does not read it.
CREATE TABLE changes (
  n INTEGER PRIMARY KEY,
  id BLOB NOT NULL UNIQUE,
  worktree BLOB NOT NULL,
  serial INTEGER NOT NULL,
  updated INTEGER NOT NULL,
  checksum BLOB NOT NULL,
  body BLOB NOT NULL,
  bulk BLOB NOT NULL
) STRICT;
CREATE INDEX changes_by_worktree ON changes (worktree);
