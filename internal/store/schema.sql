-- One schema for both databases. Times are Unix milliseconds.

-- The catalog. See model.Record.
CREATE TABLE records (
    id      INTEGER PRIMARY KEY,
    tenant  TEXT NOT NULL,
    kind    TEXT NOT NULL,
    name    TEXT NOT NULL,
    spec    TEXT NOT NULL,
    secrets BLOB,
    deleted BOOLEAN NOT NULL,
    version INTEGER NOT NULL
);
CREATE INDEX records_by_version ON records (version, id);
INSERT INTO counters (name, value) VALUES ('catalog', 0), ('probe', 0);

CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    tenant  TEXT NOT NULL,
    at      INTEGER NOT NULL,
    actor   TEXT NOT NULL,
    action  TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX audit_by_tenant ON audit (tenant, id);

-- A console session is a sealed cookie. These were signed out of before they expired.
CREATE TABLE ended_sessions (
    id         INTEGER PRIMARY KEY,
    expires_at INTEGER NOT NULL
);

CREATE TABLE events (
    id          INTEGER PRIMARY KEY,
    tenant      TEXT NOT NULL,
    source      TEXT NOT NULL,
    consumer    TEXT NOT NULL,
    type        TEXT NOT NULL,
    sender_key  TEXT NOT NULL,
    state       TEXT NOT NULL,
    refusal     TEXT NOT NULL,
    received_at INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    forward     BLOB NOT NULL,
    kept        BLOB NOT NULL
);
CREATE INDEX events_by_tenant ON events (tenant, id);
CREATE INDEX events_by_consumer ON events (tenant, consumer, id) WHERE consumer <> '';
CREATE INDEX events_rejected ON events (tenant, id) WHERE state = 'rejected';

-- An event's body has the event's id. A transformed copy has its own.
CREATE TABLE bodies (
    id   INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- 128 bits of a hash of the key and its scope. Rows may outlive their events.
CREATE TABLE duplicate_keys (
    high        INTEGER NOT NULL,
    low         INTEGER NOT NULL,
    event_id    INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    PRIMARY KEY (high, low)
) WITHOUT ROWID;

-- A delivery is open while it has a row in queue, and dead while it has one in
-- dead_letters. So delivering never rewrites this table or its indexes.
CREATE TABLE deliveries (
    id           INTEGER PRIMARY KEY,
    salt         INTEGER NOT NULL,
    tenant       TEXT NOT NULL,
    event_id     INTEGER NOT NULL,
    endpoint_id  INTEGER NOT NULL,
    body_id      INTEGER NOT NULL,
    size         INTEGER NOT NULL,
    order_key    BLOB,
    cancelled_at INTEGER
);
CREATE INDEX deliveries_by_tenant ON deliveries (tenant, id);
CREATE INDEX deliveries_by_event ON deliveries (event_id);
CREATE INDEX deliveries_by_endpoint ON deliveries (endpoint_id, id);
CREATE INDEX deliveries_cancelled ON deliveries (tenant, id) WHERE cancelled_at IS NOT NULL;

-- While a row is leased, due is the lease's expiry, so one index finds both due
-- and abandoned work. Of the rows with one order key, all but the first are due never.
CREATE TABLE queue (
    id            INTEGER PRIMARY KEY,
    endpoint_id   INTEGER NOT NULL,
    order_key     BLOB,
    position      INTEGER NOT NULL,
    queued_at     INTEGER NOT NULL,
    due           INTEGER NOT NULL,
    lease         INTEGER NOT NULL,
    attempts      INTEGER NOT NULL DEFAULT 0,
    failures      INTEGER NOT NULL DEFAULT 0,
    interruptions INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX queue_by_due ON queue (endpoint_id, due, id);
CREATE INDEX queue_by_key ON queue (endpoint_id, order_key, position, id) WHERE order_key IS NOT NULL;
CREATE INDEX queue_failed ON queue (endpoint_id) WHERE failures > 0;

-- The gate of a pull endpoint, whose requests may reach any node.
CREATE TABLE pull_gates (
    endpoint_id INTEGER PRIMARY KEY,
    state       TEXT NOT NULL
);

CREATE TABLE dead_letters (
    id          INTEGER PRIMARY KEY,
    tenant      TEXT NOT NULL,
    endpoint_id INTEGER NOT NULL,
    cause       TEXT NOT NULL,
    died_at     INTEGER NOT NULL
);
CREATE INDEX dead_letters_by_tenant ON dead_letters (tenant, id);
CREATE INDEX dead_letters_by_endpoint ON dead_letters (endpoint_id, id);

CREATE TABLE attempts (
    delivery_id INTEGER NOT NULL,
    number      INTEGER NOT NULL,
    at          INTEGER NOT NULL,
    micros      INTEGER NOT NULL,
    outcome     TEXT NOT NULL,
    status      INTEGER NOT NULL DEFAULT 0,
    cause       TEXT NOT NULL DEFAULT '',
    detail      TEXT NOT NULL DEFAULT '',
    excerpt     TEXT NOT NULL DEFAULT '',
    location    TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (delivery_id, number)
) WITHOUT ROWID;

-- See store.BulkJob.
CREATE TABLE bulk_jobs (
    id       INTEGER PRIMARY KEY,
    tenant   TEXT NOT NULL,
    owner    TEXT NOT NULL,
    spec     TEXT NOT NULL,
    state    TEXT NOT NULL,
    total    INTEGER NOT NULL,
    done     INTEGER NOT NULL,
    reached  INTEGER NOT NULL,
    note     TEXT NOT NULL,
    ended_at INTEGER
);
CREATE INDEX bulk_jobs_by_tenant ON bulk_jobs (tenant, id);
CREATE INDEX bulk_jobs_running ON bulk_jobs (tenant) WHERE state = 'running';

-- What each process took in for a tenant with an hourly quota, by the minute.
CREATE TABLE quota_usage (
    tenant  TEXT NOT NULL,
    minute  INTEGER NOT NULL,
    process INTEGER NOT NULL,
    events  INTEGER NOT NULL,
    bytes   INTEGER NOT NULL,
    PRIMARY KEY (tenant, minute, process)
) WITHOUT ROWID;

-- What a tenant or endpoint, the subject, did in the span that starts at a time. See tally.Tally.
CREATE TABLE tallies (
    span    INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    subject INTEGER NOT NULL,
    data    BLOB NOT NULL,
    PRIMARY KEY (span, at, subject)
) WITHOUT ROWID;

-- An alert stays until its end has been announced. told counts its announcements.
CREATE TABLE alerts (
    id       INTEGER PRIMARY KEY,
    tenant   TEXT NOT NULL,
    kind     TEXT NOT NULL,
    subject  INTEGER NOT NULL,
    name     TEXT NOT NULL,
    consumer TEXT NOT NULL,
    cause    TEXT NOT NULL,
    silent   BOOLEAN NOT NULL,
    since    INTEGER NOT NULL,
    ended_at INTEGER,
    told     INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX alerts_open ON alerts (subject, kind) WHERE ended_at IS NULL;
CREATE INDEX alerts_by_tenant ON alerts (tenant, id);
CREATE INDEX alerts_untold ON alerts (id) WHERE told = 0 OR ended_at IS NOT NULL;

-- A source's last few refusals of each code. See store.Refusal.
CREATE TABLE refusals (
    source_id      INTEGER NOT NULL,
    code           TEXT NOT NULL,
    id             INTEGER NOT NULL,
    last_at        INTEGER NOT NULL,
    count          INTEGER NOT NULL,
    status         INTEGER NOT NULL,
    detail         TEXT NOT NULL,
    fix            TEXT NOT NULL,
    size           INTEGER NOT NULL,
    digest         TEXT NOT NULL,
    finding_code   TEXT NOT NULL,
    finding_detail TEXT NOT NULL,
    finding_fix    TEXT NOT NULL,
    PRIMARY KEY (source_id, code, id)
);
