-- What keeps a request that arrives twice, or late, from doing harm.

-- The `Idempotency-Key` of each request that started a session or sent it a message.
CREATE TABLE request_keys (
    principal_id TEXT NOT NULL,
    key TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    digest TEXT NOT NULL,
    session_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (principal_id, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX request_keys_by_time ON request_keys (principal_id, at);

-- The lease and the number of the job's last checkpoint.
ALTER TABLE jobs ADD COLUMN saved_under TEXT;
ALTER TABLE jobs ADD COLUMN saved_number INTEGER;
