
-- cites is case-folded, and has a line for each part of the artifact. Shelves contain it too.
ALTER TABLE artifacts ADD COLUMN type BLOB NOT NULL DEFAULT x'';
ALTER TABLE artifacts ADD COLUMN cites BLOB NOT NULL DEFAULT x'';
