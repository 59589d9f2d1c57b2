-- The steps of a store.Batch. They are functions so that a batch is one statement: the server has all of it
-- before it locks anything, and keeps its plans behind any pooler.
--
-- Arrays with one prefix are the columns of one table, and n counts its rows from 1. Waits are milliseconds.
-- No step joins an array to a table: a plan made while the table was empty would read all of it.

-- Gives the time.
CREATE FUNCTION hooklab_begin(locks bigint[]) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    -- Each query below has one index that fits, whatever the statistics say.
    PERFORM {safeguards}, set_config('plan_cache_mode', 'force_generic_plan', true), {indexes only};
    IF cardinality(locks) > 0 THEN
        PERFORM {lock all}(locks) key;
    END IF;
    RETURN {micros};
END $$;

-- Takes results sorted by id. Gives for each 0 if it was fenced off, 1 if it was applied, and 2 if it also promoted another.
CREATE FUNCTION hooklab_results(
    r_id bigint[], r_lease bigint[], r_state text[], r_wait bigint[], r_attempts bigint[], r_failures bigint[],
    r_interruptions bigint[], r_endpoint bigint[], r_key bytea[], r_tenant text[], r_cause text[],
    a_number bigint[], a_at bigint[], a_micros bigint[], a_outcome text[], a_status bigint[],
    a_cause text[], a_detail text[], a_excerpt text[], a_location text[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
    outcomes bigint[] := array_fill(0::bigint, ARRAY[cardinality(r_id)]);
    n int;
    place bigint;
    places bigint[] := array_fill(NULL::bigint, ARRAY[cardinality(r_id)]); -- of those that ended
    promoters int[];
    heads bigint[];
BEGIN
    -- The usual result, all at once. width_bucket is a binary search.
    FOR n, place IN DELETE FROM queue
        WHERE id = ANY (r_id) AND lease = r_lease[width_bucket(id, r_id)] AND due > now
            AND r_state[width_bucket(id, r_id)] = 'delivered'
        RETURNING width_bucket(id, r_id), position
    LOOP
        outcomes[n] := 1;
        places[n] := place;
    END LOOP;

    FOREACH n IN ARRAY array_positions(outcomes, 0::bigint) LOOP
        IF r_state[n] = 'pending' THEN
            UPDATE queue SET due = CASE WHEN r_wait[n] > 0 THEN now + r_wait[n] ELSE least(queued_at, now) END,
                lease = 0, attempts = r_attempts[n], failures = r_failures[n], interruptions = r_interruptions[n]
            WHERE id = r_id[n] AND lease = r_lease[n] AND due > now;
            outcomes[n] := found::int;
            CONTINUE;
        END IF;
        DELETE FROM queue WHERE id = r_id[n] AND lease = r_lease[n] AND due > now RETURNING position INTO place;
        CONTINUE WHEN NOT found;
        outcomes[n] := 1;
        places[n] := place;
        IF r_state[n] = 'dead' THEN
            INSERT INTO dead_letters (id, tenant, endpoint_id, cause, died_at) VALUES (r_id[n], r_tenant[n], r_endpoint[n], r_cause[n], now);
        END IF;
    END LOOP;

    IF cardinality(array_remove(r_key, NULL)) > 0 THEN
        -- Each was the first of its key, so only dead rows lie before its place.
        SELECT coalesce(array_agg(i), '{}'), array_agg(head.id) INTO promoters, heads
        FROM generate_series(1, cardinality(r_id)) i CROSS JOIN LATERAL (
            SELECT id, due FROM queue WHERE endpoint_id = r_endpoint[i] AND order_key = r_key[i] AND position >= places[i]
            ORDER BY position, id LIMIT 1) head
        WHERE head.due = {never};
        UPDATE queue SET due = now WHERE id = ANY (heads);
        FOREACH n IN ARRAY promoters LOOP
            outcomes[n] := 2;
        END LOOP;
    END IF;

    INSERT INTO attempts (delivery_id, number, at, micros, outcome, status, cause, detail, excerpt, location)
    SELECT r_id[i], a_number[i], a_at[i], a_micros[i], a_outcome[i], a_status[i], a_cause[i], a_detail[i], a_excerpt[i], a_location[i]
    FROM generate_series(1, cardinality(r_id)) i WHERE outcomes[i] > 0 AND a_outcome[i] <> '';
    RETURN outcomes;
END $$;

-- Gives 1 for each lease that was renewed, and 0 for the others.
CREATE FUNCTION hooklab_renewals(lease_for bigint, r_id bigint[], r_lease bigint[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
    outcomes bigint[];
BEGIN
    FOR n IN 1 .. cardinality(r_id) LOOP
        UPDATE queue SET due = now + lease_for WHERE id = r_id[n] AND lease = r_lease[n] AND due > now;
        outcomes[n] := found::int;
    END LOOP;
    RETURN outcomes;
END $$;

CREATE FUNCTION hooklab_hurries(endpoints bigint[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
BEGIN
    UPDATE queue SET due = least(queued_at, now) WHERE endpoint_id = ANY (endpoints) AND failures > 0 AND lease = 0;
    RETURN '{}';
END $$;

-- Takes keys in sorted order, so that two nodes never wait for each other. Keys, replays, deliveries and bodies name
-- the n of their event. Gives three numbers for each event that it left out: its n, then its original's id and
-- fingerprint, which are 0 if it is a replay of what is gone.
CREATE FUNCTION hooklab_accepts(
    lease_for bigint, k_n bigint[], k_high bigint[], k_low bigint[], k_fingerprint bigint[], k_window bigint[],
    e_id bigint[], replays bigint[], e_tenant text[], e_source text[], e_consumer text[], e_type text[], e_key text[],
    e_state text[], e_refusal text[], e_received bigint[], e_size bigint[], e_forward bytea[], e_kept bytea[],
    d_n bigint[], d_id bigint[], d_salt bigint[], d_endpoint bigint[], d_body bigint[], d_size bigint[], d_key bytea[], d_lease bigint[],
    b_n bigint[], b_id bigint[], b_data bytea[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
    stored boolean[] := array_fill(true, ARRAY[cardinality(e_id)]);
    left_out bigint[] := '{}';
    taken bigint[];
    n int;
BEGIN
    -- A key that is in use is locked as well, so it is still there to be read.
    WITH inserted AS (
        INSERT INTO duplicate_keys AS k (high, low, event_id, fingerprint, expires_at)
        SELECT k_high[i], k_low[i], e_id[k_n[i]], k_fingerprint[i], now + k_window[i] FROM generate_series(1, cardinality(k_n)) i
        ON CONFLICT (high, low) DO UPDATE
        SET event_id = excluded.event_id, fingerprint = excluded.fingerprint, expires_at = excluded.expires_at
        WHERE k.expires_at <= now RETURNING event_id)
    SELECT coalesce(array_agg(event_id), '{}') INTO taken FROM inserted;
    IF cardinality(taken) < cardinality(k_n) THEN
        FOR i IN 1 .. cardinality(k_n) LOOP
            CONTINUE WHEN e_id[k_n[i]] = ANY (taken);
            stored[k_n[i]] := false;
            left_out := left_out || (SELECT ARRAY[k_n[i], event_id, fingerprint] FROM duplicate_keys WHERE high = k_high[i] AND low = k_low[i]);
        END LOOP;
    END IF;

    INSERT INTO events (id, tenant, source, consumer, type, sender_key, state, refusal, received_at, size, forward, kept)
    SELECT e_id[i], e_tenant[i], e_source[i], e_consumer[i], e_type[i], e_key[i], e_state[i], e_refusal[i],
        e_received[i], e_size[i], e_forward[i], e_kept[i]
    FROM generate_series(1, cardinality(e_id)) i WHERE stored[i] AND i <> ALL (replays);
    FOREACH n IN ARRAY replays LOOP
        UPDATE events SET state = 'accepted', refusal = '' WHERE id = e_id[n] AND state <> 'erased';
        IF NOT found THEN
            stored[n] := false;
            left_out := left_out || ARRAY[n, 0, 0]::bigint[];
        END IF;
    END LOOP;

    INSERT INTO bodies (id, data)
    SELECT b_id[i], b_data[i] FROM generate_series(1, cardinality(b_n)) i WHERE stored[b_n[i]];
    INSERT INTO deliveries (id, salt, tenant, event_id, endpoint_id, body_id, size, order_key)
    SELECT d_id[i], d_salt[i], e_tenant[d_n[i]], e_id[d_n[i]], d_endpoint[i], d_body[i], d_size[i], d_key[i]
    FROM generate_series(1, cardinality(d_n)) i WHERE stored[d_n[i]];
    INSERT INTO queue (id, endpoint_id, position, queued_at, due, lease)
    SELECT d_id[i], d_endpoint[i], 0, now, CASE d_lease[i] WHEN 0 THEN now ELSE now + lease_for END, d_lease[i]
    FROM generate_series(1, cardinality(d_n)) i WHERE stored[d_n[i]] AND d_key[i] IS NULL;
    RETURN left_out;
END $$;

-- Queues the ordered deliveries that the step before has stored. Gives the n of each that waits for its key.
--
-- A key with nothing open starts again at the time in microseconds, above its dead rows. While vacuum cannot remove
-- those, finding that nothing is open means stepping over them all, and so the key gets a floor: see order_floors.
CREATE FUNCTION hooklab_ordered(lease_for bigint, d_id bigint[], d_lease bigint[]) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
    lowest CONSTANT bigint := 1::bigint << 40;
    slow_search CONSTANT bigint := 300;
    floor_life CONSTANT bigint := 600e6;
    held bigint[];
    floored boolean;
BEGIN
    -- OFFSET 0 keeps each search between its two readings of the clock.
    WITH searched AS MATERIALIZED (
        SELECT *, {micros} - began > slow_search AS slow FROM (
            SELECT *, coalesce(
                (SELECT position FROM queue WHERE endpoint_id = d.endpoint_id AND order_key = d.order_key AND position >= d.floor
                    ORDER BY position DESC LIMIT 1),
                (SELECT position FROM queue WHERE endpoint_id = d.endpoint_id AND order_key = d.order_key AND position < lowest
                    ORDER BY position DESC LIMIT 1)) AS tail
            FROM (
                SELECT i, s.*, {micros} AS began FROM generate_series(1, cardinality(d_id)) i CROSS JOIN LATERAL (
                    SELECT endpoint_id, order_key, coalesce((SELECT position FROM order_floors
                        WHERE endpoint_id = s.endpoint_id AND order_key = s.order_key ORDER BY position DESC LIMIT 1), lowest) AS floor
                    FROM deliveries s WHERE id = d_id[i] LIMIT 1) s
                OFFSET 0) d
            OFFSET 0) tails
    ), placed AS (
        SELECT *, row_number() OVER key AS nth, tail IS NOT NULL OR row_number() OVER key > 1 AS waits,
            coalesce(tail, greatest(first_value(began) OVER key, floor) - 1) + row_number() OVER key AS place
        FROM searched WINDOW key AS (PARTITION BY endpoint_id, order_key ORDER BY i)
    ), queued AS (
        INSERT INTO queue (id, endpoint_id, order_key, position, queued_at, due, lease)
        SELECT d_id[i], endpoint_id, order_key, place, now,
            CASE WHEN waits THEN {never} WHEN d_lease[i] = 0 THEN now ELSE now + lease_for END, CASE WHEN waits THEN 0 ELSE d_lease[i] END
        FROM placed
    ), floors AS (
        INSERT INTO order_floors (endpoint_id, order_key, position)
        SELECT endpoint_id, order_key, began FROM placed WHERE nth = 1 AND slow AND coalesce(tail, 0) < lowest AND began > floor
        RETURNING position)
    SELECT ARRAY(SELECT i FROM placed WHERE waits), EXISTS (SELECT FROM floors) INTO held, floored;
    IF floored THEN
        DELETE FROM order_floors WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM order_floors WHERE position + floor_life < now * 1000 FOR UPDATE SKIP LOCKED));
    END IF;
    RETURN held;
END $$;

-- Looks only at rows due from c_from on, and no further ahead than c_ahead. Gives five numbers for each claim, followed by the ids
-- that it leased: how many those are, whether it stopped at a limit, the time, when the next row is due, and the microseconds it took to find rows.
CREATE FUNCTION hooklab_claims(
    new_lease bigint, c_endpoint bigint[], c_from bigint[], c_ahead bigint[], c_limit bigint[], c_bytes bigint[], c_lease_for bigint[]
) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    now bigint := {now};
    outcomes bigint[] := '{}';
    ids bigint[];
    began bigint;
    first_due bigint;
    took bigint;
    bytes bigint;
    abandoned boolean;
BEGIN
    FOR n IN 1 .. cardinality(c_endpoint) LOOP
        began := {micros};
        first_due := coalesce((SELECT due FROM queue
            WHERE endpoint_id = c_endpoint[n] AND due BETWEEN c_from[n] AND now + c_ahead[n] ORDER BY due LIMIT 1), {never});
        took := {micros} - began;
        ids := '{}';
        bytes := 0;
        IF first_due <= now THEN
            SELECT coalesce(array_agg(id), '{}'), coalesce(sum(size), 0), bool_or(lease <> 0) INTO ids, bytes, abandoned FROM (
                SELECT *, sum(size) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before FROM (
                    SELECT id, lease, (SELECT size FROM deliveries WHERE id = q.id) FROM queue q
                    WHERE endpoint_id = c_endpoint[n] AND due BETWEEN first_due AND now
                    ORDER BY due, id LIMIT c_limit[n] FOR UPDATE SKIP LOCKED) locked) sized
            WHERE before IS NULL OR before < c_bytes[n];
            IF abandoned THEN
                INSERT INTO attempts (delivery_id, number, at, micros, outcome)
                SELECT id, attempts + 1, {time of lease}, 0, 'interrupted' FROM queue WHERE id = ANY (ids) AND lease <> 0;
            END IF;
            UPDATE queue SET due = now + c_lease_for[n], lease = new_lease,
                attempts = attempts + (lease <> 0)::int, interruptions = interruptions + (lease <> 0)::int
            WHERE id = ANY (ids);
            began := {micros};
            first_due := coalesce((SELECT due FROM queue
                WHERE endpoint_id = c_endpoint[n] AND due BETWEEN first_due AND now + c_ahead[n] ORDER BY due LIMIT 1), {never});
            took := took + {micros} - began;
        END IF;
        outcomes := outcomes || ARRAY[cardinality(ids), (cardinality(ids) >= c_limit[n] OR bytes >= c_bytes[n])::int, now, first_due, took] || ids;
    END LOOP;
    RETURN outcomes;
END $$;
