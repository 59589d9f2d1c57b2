
-- The running nodes. A node is known by a number that it draws afresh each time it joins.
CREATE TABLE nodes (
    node       BIGINT PRIMARY KEY,
    slot       BIGINT NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL,
    links      TEXT NOT NULL DEFAULT '{}' -- how its connections to brokers are doing, as JSON
);
CREATE SEQUENCE node_slots;

-- What one node alone runs, for as long as it has its row in nodes.
CREATE TABLE owners (
    id   BIGINT PRIMARY KEY,
    node BIGINT NOT NULL REFERENCES nodes ON DELETE CASCADE
);

-- The latest messages between nodes, in the order of their commits.
CREATE TABLE signals (
    n    BIGSERIAL PRIMARY KEY,
    node BIGINT NOT NULL,
    body TEXT NOT NULL
);
