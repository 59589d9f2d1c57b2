
-- While statistics say that the queue is empty, all its indexes cost the same, and the planner may look
-- an id up by reading the whole of this one. The condition keeps it for queries that name an endpoint.
DROP INDEX queue_by_due;
CREATE INDEX queue_by_due ON queue (endpoint_id, due, id) WHERE endpoint_id IS NOT NULL;

-- Every delivery leaves a dead row here, so vacuum by their number, whatever the backlog, and at full speed.
-- Truncating would lock the table, only for it to grow again.
ALTER TABLE queue SET (
    autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 2000,
    autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);

-- The default compression takes longer than all the rest of a commit. Not every build has this one.
DO $$ BEGIN
    ALTER TABLE bodies ALTER COLUMN data SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE bodies ALTER COLUMN data SET STORAGE EXTERNAL;
END $$;

-- No open delivery of the key has a position from 2^40 up to this one. Lower ones are those that a retry by hand
-- or SQLite gave out. A floor only shortens a search, so any may be deleted.
CREATE TABLE order_floors (
    endpoint_id BIGINT NOT NULL,
    order_key   BYTEA NOT NULL,
    position    BIGINT NOT NULL,
    PRIMARY KEY (endpoint_id, order_key, position)
);
