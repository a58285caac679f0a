-- Takes the schema from format 1 to format 2. A new store runs it too.

-- A table that is published for logical replication can't be updated without an identity.
ALTER TABLE troth REPLICA IDENTITY FULL;
ALTER TABLE troth_vectors REPLICA IDENTITY FULL;

-- Format 1 wrote through this function, so a process of that release that is still running can't write now.
DROP FUNCTION IF EXISTS troth_append(bytea, text, bigint, bigint, bigint, bytea, bigint, bytea[], bytea[], bytea[]);

CREATE OR REPLACE FUNCTION troth_ends_at(of_log bytea, expected bigint, expected_header bytea)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    tip record;
BEGIN
    SELECT position, header INTO tip FROM troth_entries WHERE log = of_log ORDER BY position DESC LIMIT 1;
    RETURN coalesce(tip.position, 0) = expected AND coalesce(tip.header = expected_header, true);
END $$;

-- The shared locks only give way to a key rotation, a repair, and a writer that keeps losing its race.
CREATE OR REPLACE FUNCTION troth_commit(
    to_log bytea, lock_wait text, store_lock bigint, log_lock bigint, after bigint, follows bytea,
    rules bytea, rules_at bigint, rules_header bytea, headers bytea[], bodies bytea[], signatures bytea[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    watched bytea;
BEGIN
    -- At a stricter level, the checks below wouldn't see what was committed while this waited for its locks.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RETURN NULL;
    END IF;
    PERFORM set_config('lock_timeout', lock_wait, true);
    PERFORM pg_advisory_xact_lock_shared(store_lock), pg_advisory_xact_lock_shared(log_lock);
    IF NOT troth_ends_at(to_log, after, follows)
        OR (rules IS NOT NULL AND NOT troth_ends_at(rules, rules_at, rules_header)) THEN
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

UPDATE troth SET format = 2;
