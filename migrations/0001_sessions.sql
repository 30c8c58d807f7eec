-- Times are milliseconds since the Unix epoch. A "payload" column holds JSON, or `blob:KEY` when
-- the JSON is large and lives in the blob store. `number` orders rows and is a list's cursor.

CREATE TABLE workspaces (
    id TEXT PRIMARY KEY
) STRICT;

-- Members and runners. A removed one keeps its row, so that its name stays on what it did.
CREATE TABLE principals (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    role TEXT NOT NULL,
    name TEXT NOT NULL COLLATE NOCASE,
    isolation TEXT,
    last_seen_at INTEGER,
    removed_at INTEGER
) STRICT;
CREATE INDEX principals_by_name ON principals (workspace_id, name);

CREATE TABLE credentials (
    hash TEXT PRIMARY KEY, -- SHA-256 of the secret
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    principal_id TEXT NOT NULL REFERENCES principals,
    kind TEXT NOT NULL,
    expires_at INTEGER
) STRICT;
CREATE INDEX credentials_by_principal ON credentials (principal_id, kind);
CREATE INDEX credentials_by_expiry ON credentials (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE repositories (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL COLLATE NOCASE,
    source TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (workspace_id, name)
) STRICT;

CREATE TABLE sessions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    summary TEXT,
    created_by TEXT NOT NULL REFERENCES principals,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    task TEXT NOT NULL, -- payload
    checkpoint TEXT, -- payload
    proposal TEXT -- payload
) STRICT;
CREATE INDEX sessions_by_workspace ON sessions (workspace_id);
CREATE INDEX sessions_by_status ON sessions (workspace_id, status);
CREATE INDEX sessions_by_repository ON sessions (workspace_id, repository_id);
CREATE INDEX sessions_by_repository_and_status ON sessions (workspace_id, repository_id, status);

CREATE TABLE events (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    seq INTEGER NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    at INTEGER NOT NULL,
    body TEXT NOT NULL, -- payload
    PRIMARY KEY (session_id, seq)
) STRICT;

CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    state TEXT NOT NULL DEFAULT 'queued', -- then leased, then done
    created_by TEXT NOT NULL REFERENCES principals,
    created_at INTEGER NOT NULL,
    decision TEXT, -- payload
    attempts INTEGER NOT NULL DEFAULT 0,
    runner_id TEXT REFERENCES principals,
    lease TEXT UNIQUE,
    lease_expires_at INTEGER,
    events_received INTEGER NOT NULL DEFAULT 0 -- under this lease
) STRICT;
CREATE INDEX jobs_by_state ON jobs (state, workspace_id);

-- An index of approved rules. Git is the authority.
CREATE TABLE rules (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    id TEXT NOT NULL,
    statement TEXT NOT NULL,
    level TEXT NOT NULL,
    status TEXT NOT NULL,
    eval_cases INTEGER NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    approved_by TEXT NOT NULL REFERENCES principals,
    approved_at INTEGER NOT NULL,
    lesson TEXT NOT NULL, -- payload
    replaces TEXT, -- digest of the rule of this id that was in force when this one was published
    UNIQUE (repository_id, id)
) STRICT;
CREATE INDEX rules_by_workspace ON rules (workspace_id);

-- When housekeeping last ran, for the whole installation.
CREATE TABLE last_tick (
    at INTEGER NOT NULL
) STRICT;

-- Always empty. Only an error rolls back a D1 batch, so a batch whose condition does not hold
-- inserts here and fails.
CREATE TABLE preconditions (
    held INTEGER NOT NULL CONSTRAINT precondition_unmet CHECK (held)
) STRICT;

INSERT INTO workspaces (id) VALUES ('default');
INSERT INTO principals (id, workspace_id, role, name) VALUES ('owner', 'default', 'admin', 'Admin');
INSERT INTO last_tick (at) VALUES (0);
