-- These keep the tables shelves and totals. They belong to one connection, and are
-- made at its first write of evidence: in the schema, every Open would parse them.

CREATE TEMP TRIGGER artifact_put AFTER INSERT ON artifacts BEGIN
  INSERT INTO totals (repository, artifacts) VALUES (new.repository, 1) ON CONFLICT DO UPDATE SET artifacts = artifacts + 1;
  UPDATE artifacts SET revision = revision WHERE n = new.n; -- to shelve it
END;
CREATE TEMP TRIGGER artifact_shelved AFTER UPDATE OF revision ON artifacts BEGIN
  INSERT INTO shelves VALUES (new.repository, new.revision >> 6, CAST(new.name || ' ' || new.scope || ' ' || new.cites AS BLOB))
  ON CONFLICT DO UPDATE SET subjects = CAST(subjects || iif(instr(subjects, new.name), '', ' ' || new.name)
    || iif(instr(subjects, new.scope), '', ' ' || new.scope) || iif(instr(subjects, new.cites), '', ' ' || new.cites) AS BLOB);
END;
-- This runs before the artifact's rows in other tables go, after which nothing says whose they were.
CREATE TEMP TRIGGER artifact_removed BEFORE DELETE ON artifacts BEGIN
  UPDATE totals SET artifacts = artifacts - 1,
    certificates = certificates - (SELECT count(*) FROM certificates WHERE artifact = old.n),
    claims = claims - (SELECT count(*) FROM claims own WHERE artifact = old.n AND NOT EXISTS (
      SELECT 1 FROM claims c CROSS JOIN artifacts a ON a.n = c.artifact WHERE c.id = own.id AND a.n != old.n AND a.repository = old.repository))
  WHERE repository = old.repository;
END;
CREATE TEMP TRIGGER claim_put AFTER INSERT ON claims BEGIN
  UPDATE totals SET claims = claims + 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = new.artifact) AND NOT EXISTS (
    SELECT 1 FROM claims c CROSS JOIN artifacts a ON a.n = c.artifact WHERE c.id = new.id AND a.n != new.artifact AND a.repository = totals.repository);
END;
CREATE TEMP TRIGGER certificate_put AFTER INSERT ON certificates BEGIN
  UPDATE totals SET certificates = certificates + 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = new.artifact);
END;
CREATE TEMP TRIGGER certificate_removed AFTER DELETE ON certificates BEGIN
  UPDATE totals SET certificates = certificates - 1 WHERE repository = (SELECT repository FROM artifacts WHERE n = old.artifact);
END;
CREATE TEMP TRIGGER attempt_put AFTER INSERT ON attempts BEGIN
  INSERT INTO totals (repository, attempts, tokens) VALUES (new.repository, 1, new.tokens)
  ON CONFLICT DO UPDATE SET attempts = attempts + 1, tokens = tokens + new.tokens;
END;
CREATE TEMP TRIGGER attempt_removed AFTER DELETE ON attempts BEGIN
  UPDATE totals SET attempts = attempts - 1, tokens = tokens - old.tokens WHERE repository = old.repository;
END;

PRAGMA temp.user_version = 1;
