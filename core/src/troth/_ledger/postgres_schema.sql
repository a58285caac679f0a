CREATE TABLE troth (format integer NOT NULL, key_id bytea NOT NULL);

CREATE TABLE troth_logs (
    number bigint GENERATED ALWAYS AS IDENTITY,
    log bytea PRIMARY KEY,
    tenant bytea NOT NULL,
    lookup bytea NOT NULL UNIQUE,
    sealed bytea NOT NULL
);
CREATE INDEX ON troth_logs (tenant);

-- The primary key settles a race for a position, so writers need no lock on each other.
CREATE TABLE troth_entries (
    log bytea NOT NULL,
    position bigint NOT NULL,
    header bytea NOT NULL,
    body bytea,
    signature bytea,
    PRIMARY KEY (log, position)
);

CREATE TABLE troth_vectors (log bytea NOT NULL, sealed bytea NOT NULL);
CREATE INDEX ON troth_vectors (log);

-- NOTIFY makes commits queue for one lock, so it's sent only for logs that someone is waiting on.
CREATE UNLOGGED TABLE troth_watchers (log bytea PRIMARY KEY, until timestamptz NOT NULL);

-- Functions keep their plans in the server, which prepared statements can't do behind a pooler.
CREATE FUNCTION troth_tip(of_log bytea) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT position FROM troth_entries WHERE log = of_log ORDER BY position DESC LIMIT 1), 0);
END $$;

CREATE FUNCTION troth_read(one bytea, one_after bigint, other bytea, other_after bigint)
RETURNS SETOF troth_entries LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT * FROM troth_entries WHERE log = one AND position > one_after ORDER BY position;
    RETURN QUERY SELECT * FROM troth_entries WHERE log = other AND position > other_after ORDER BY position;
END $$;

-- The shared locks only give way to a key rotation, and to a writer that keeps losing its race.
CREATE FUNCTION troth_append(
    to_log bytea, lock_wait text, store_lock bigint, log_lock bigint, after bigint, rules bytea, rules_at bigint,
    headers bytea[], bodies bytea[], signatures bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    watched bytea;
BEGIN
    PERFORM set_config('lock_timeout', lock_wait, true);
    PERFORM pg_advisory_xact_lock_shared(store_lock), pg_advisory_xact_lock_shared(log_lock);
    IF troth_tip(to_log) <> after OR (rules IS NOT NULL AND troth_tip(rules) <> rules_at) THEN
        RETURN false;
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    INSERT INTO troth_entries
    SELECT to_log, after + number, header, body, signature
    FROM unnest(headers, bodies, signatures) WITH ORDINALITY AS new (header, body, signature, number);

    -- Someone who waits for a space that doesn't exist yet can only watch its tenant's rule log.
    watched := CASE WHEN after = 0 THEN rules ELSE to_log END;
    IF EXISTS (SELECT FROM troth_watchers WHERE log = watched AND until > now()) THEN
        PERFORM pg_notify('troth', encode(watched, 'hex'));
    END IF;
    RETURN true;
END $$;
