-- Bodies are JSON text, and they, names and keys are escaped into ASCII: neither jsonb nor text can hold
-- NUL or a lone surrogate. The queries are functions so that the server keeps their plans.

CREATE TABLE dibs.version (version integer NOT NULL);
INSERT INTO dibs.version VALUES (1);

CREATE TABLE dibs.projects (
    name text COLLATE "C" PRIMARY KEY,
    id uuid NOT NULL DEFAULT gen_random_uuid(),
    revision bigint NOT NULL DEFAULT 0,         -- counts the transactions that wrote
    claims_revision bigint NOT NULL DEFAULT 0,  -- the last of them that changed a lease or a waiter
    horizon bigint NOT NULL DEFAULT 0,          -- deletions up to this revision are forgotten
    journal_end bigint NOT NULL DEFAULT 0,
    tidied_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE dibs.records (
    project text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    body text,  -- NULL once deleted, so that mirrors hear of it
    revision bigint NOT NULL,
    written_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (project, kind, key)
);
CREATE INDEX ON dibs.records (project, revision);

-- A position counts the bytes journaled so far. It is given out under the project's lock, so unlike
-- a sequence's numbers, positions become visible in order and a reader never passes one by.
CREATE TABLE dibs.events (
    project text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (project, position)
);

-- What has changed since a mirror's revision, as JSON. Being STABLE, it sees one state throughout.
CREATE FUNCTION dibs.news(project_name text, known_epoch text, known_revision bigint) RETURNS json
LANGUAGE plpgsql STABLE AS $$
DECLARE
    p dibs.projects;
    epoch text;
    complete boolean;
    since bigint;
    changes json;
BEGIN
    SELECT * INTO p FROM dibs.projects WHERE name = project_name;
    -- After a failover or a restore, a revision's number may be used again for other changes.
    epoch := concat_ws(' ', p.id, extract(epoch FROM pg_postmaster_start_time()), 'dibs.records'::regclass::oid);
    complete := p.id IS NULL OR epoch <> known_epoch OR known_revision NOT BETWEEN p.horizon AND p.revision;
    since := CASE WHEN complete THEN 0 ELSE known_revision END;
    IF p.revision > since THEN
        SELECT json_agg(ARRAY[kind, key, body]) INTO changes FROM dibs.records
        WHERE project = project_name AND revision > since AND (body IS NOT NULL OR NOT complete);
    END IF;
    RETURN json_build_array(
        extract(epoch FROM clock_timestamp()), epoch, coalesce(p.revision, 0), coalesce(p.claims_revision, 0),
        complete, coalesce(p.tidied_at < now() - interval '1 hour', false), coalesce(changes, '[]')
    );
END $$;

-- Record one transaction. Call with the project's lock held. A channel is given if claims have changed.
CREATE FUNCTION dibs.write(project_name text, changes json, entries json, channel text, journal_bytes bigint)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    p dibs.projects;
    entry text;
    journal_start bigint;
BEGIN
    SELECT * INTO p FROM dibs.projects WHERE name = project_name;
    IF NOT FOUND THEN
        INSERT INTO dibs.projects (name) VALUES (project_name) RETURNING * INTO p;
    END IF;
    p.revision := p.revision + 1;
    journal_start := p.journal_end;

    INSERT INTO dibs.records (project, kind, key, body, revision)
    SELECT project_name, change ->> 0, change ->> 1, change ->> 2, p.revision FROM json_array_elements(changes) change
    ON CONFLICT (project, kind, key) DO UPDATE SET body = excluded.body, revision = p.revision, written_at = now();
    IF p.revision - p.horizon >= 2000 THEN
        p.horizon := p.revision - 1000;
        DELETE FROM dibs.records WHERE project = project_name AND revision <= p.horizon AND body IS NULL;
    END IF;

    FOR entry IN SELECT json_array_elements_text(entries) LOOP
        p.journal_end := p.journal_end + length(entry);
        INSERT INTO dibs.events VALUES (project_name, p.journal_end, entry);
    END LOOP;
    IF p.journal_end / (journal_bytes / 8) > journal_start / (journal_bytes / 8) THEN
        DELETE FROM dibs.events WHERE project = project_name AND position <= p.journal_end - journal_bytes;
    END IF;

    IF channel <> '' THEN
        p.claims_revision := p.revision;
        PERFORM pg_notify(channel, '');
    END IF;
    UPDATE dibs.projects
    SET revision = p.revision, claims_revision = p.claims_revision, horizon = p.horizon, journal_end = p.journal_end
    WHERE name = project_name;
END $$;

-- Call after dibs.write, whose revision the deletions join.
CREATE FUNCTION dibs.tidy(project_name text, record_seconds double precision) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    latest bigint;
BEGIN
    UPDATE dibs.projects SET tidied_at = now() WHERE name = project_name RETURNING revision INTO latest;
    UPDATE dibs.records SET body = NULL, revision = latest
    WHERE project = project_name AND body IS NOT NULL AND written_at < now() - make_interval(secs => record_seconds);
END $$;
