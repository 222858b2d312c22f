-- This adds to schema 1 and changes none of it, so clients that know of no findings go on working.

-- keys are hashes of the repository and a word, a name or a file. text is case-folded.
CREATE TABLE needle.findings (
  topic bytea PRIMARY KEY,
  id bytea NOT NULL,
  repository bytea NOT NULL,
  keys bigint[] NOT NULL,
  text bytea NOT NULL,
  revision bigint NOT NULL DEFAULT nextval('needle.revisions'),
  kept bigint NOT NULL,
  used bigint NOT NULL,
  checksum bytea NOT NULL,
  body bytea NOT NULL
);
CREATE INDEX ON needle.findings (id);
CREATE INDEX ON needle.findings (repository, revision);
CREATE INDEX ON needle.findings USING gin (keys);

-- Each role may do with findings what it may with certificates.
DO $$ DECLARE right_held record; BEGIN
  FOR right_held IN SELECT grantee, privilege_type FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE oid = 'needle.certificates'::regclass
  LOOP
    EXECUTE format('GRANT %s ON needle.findings TO %s', right_held.privilege_type,
      CASE right_held.grantee WHEN 0 THEN 'PUBLIC' ELSE right_held.grantee::regrole::text END);
  END LOOP;
END $$;
