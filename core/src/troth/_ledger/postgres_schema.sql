-- The schema of format 1, which postgres_format_2.sql completes.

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
