-- Text is stored as bytea, since a path or a name may hold any bytes. What is
-- indexed is a digest, since a name may be longer than an index allows. Times are
-- microseconds since 1970. A body is CBOR, and its checksum also covers its key.

-- The store's version is the sum. It has many rows so that writers seldom wait for each other.
CREATE TABLE needle.clock (hand integer PRIMARY KEY, ticks bigint NOT NULL);

CREATE SEQUENCE needle.revisions;

-- word covers the repository and the subject's word, and topic the repository,
-- the subject and the world. name and scope are case-folded.
CREATE TABLE needle.certificates (
  id bytea PRIMARY KEY,
  artifact bytea NOT NULL,
  repository bytea NOT NULL,
  word bytea NOT NULL,
  topic bytea NOT NULL,
  name bytea NOT NULL,
  scope bytea NOT NULL,
  claims bytea[] NOT NULL,
  revision bigint NOT NULL DEFAULT nextval('needle.revisions'),
  used bigint NOT NULL,
  checksum bytea NOT NULL,
  body bytea NOT NULL
);
CREATE INDEX ON needle.certificates (artifact);
CREATE INDEX ON needle.certificates (word);
CREATE INDEX ON needle.certificates (topic, revision);
CREATE INDEX ON needle.certificates (repository, revision);

-- failure is set while the attempt is the latest with its key, and stored no certificate.
CREATE TABLE needle.attempts (
  n bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  id bytea NOT NULL,
  failure boolean NOT NULL,
  repository bytea NOT NULL,
  started bigint NOT NULL,
  tokens bigint NOT NULL,
  yield bytea[] NOT NULL,
  checksum bytea NOT NULL,
  body bytea NOT NULL
);
CREATE INDEX ON needle.attempts (id) WHERE failure;

CREATE TABLE needle.proofs (
  id bytea PRIMARY KEY,
  repository bytea NOT NULL,
  used bigint NOT NULL,
  checksum bytea NOT NULL,
  body bytea NOT NULL
);

CREATE TABLE needle.promotions (
  repository bytea,
  kind bytea,
  expires bigint NOT NULL,
  checksum bytea NOT NULL,
  body bytea NOT NULL,
  PRIMARY KEY (repository, kind)
);

-- day counts from 1970, in UTC.
CREATE TABLE needle.counters (
  repository bytea,
  day bigint,
  name bytea,
  total bigint NOT NULL,
  PRIMARY KEY (repository, day, name)
);
