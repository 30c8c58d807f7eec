-- What the server does outside itself: effects, the conversations that it answers in, and forges.

-- Effects, and the webhooks that are yet to be worked on. One is finished when `due_at` is null.
CREATE TABLE outbox (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    key TEXT NOT NULL UNIQUE,
    lane TEXT, -- effects that share one run in order
    effect TEXT NOT NULL, -- JSON
    due_at INTEGER, -- while it is leased, when the lease ends
    again_at INTEGER, -- it was asked for again while it ran or was backing off
    attempts INTEGER NOT NULL DEFAULT 0 CONSTRAINT effect_lease_lost CHECK (attempts >= 0),
    lease TEXT,
    error TEXT, -- of the last attempt. A finished effect that has one was given up
    finished_at INTEGER
) STRICT;
CREATE INDEX outbox_by_due ON outbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_by_lane ON outbox (lane) WHERE lane IS NOT NULL AND due_at IS NOT NULL;
CREATE INDEX outbox_by_lease ON outbox (due_at) WHERE lease IS NOT NULL;
CREATE INDEX outbox_by_error ON outbox (workspace_id) WHERE error IS NOT NULL;
CREATE INDEX outbox_by_finish ON outbox (finished_at) WHERE finished_at IS NOT NULL;

-- Credentials for other services, encrypted with REFLEX_SECRET_KEY.
CREATE TABLE secrets (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    sealed TEXT NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (workspace_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX secrets_by_expiry ON secrets (expires_at) WHERE expires_at IS NOT NULL;

-- The conversations in which a session has a status message.
CREATE TABLE threads (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    address TEXT NOT NULL,
    place TEXT NOT NULL, -- JSON
    requests INTEGER NOT NULL DEFAULT 1,
    message_id TEXT,
    shown TEXT, -- digest of the status that the message shows
    UNIQUE (session_id, address)
) STRICT;
CREATE INDEX threads_by_address ON threads (address);

CREATE TABLE forges (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    kind TEXT NOT NULL,
    url TEXT NOT NULL,
    api_url TEXT NOT NULL,
    login TEXT NOT NULL, -- the account that Reflex writes as
    handle TEXT NOT NULL, -- what people mention
    app_id INTEGER, -- null with a plain token
    lends_token INTEGER NOT NULL,
    paused_until INTEGER NOT NULL DEFAULT 0, -- by the forge's rate limit
    PRIMARY KEY (workspace_id, kind)
) STRICT;

-- The pull request that a session has, or is about to have, in a repository.
CREATE TABLE pulls (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    forge TEXT NOT NULL,
    path TEXT NOT NULL COLLATE NOCASE, -- owner/name
    wanted TEXT NOT NULL, -- JSON: what the session last delivered
    seen TEXT NOT NULL DEFAULT '{}', -- JSON: what the monitor has seen and done
    number INTEGER AS (seen ->> 'number'),
    is_open INTEGER AS (seen ->> 'closed_at' IS NULL),
    PRIMARY KEY (session_id, repository_id)
) STRICT;
CREATE INDEX pulls_by_number ON pulls (path, number);
CREATE INDEX open_pulls ON pulls (path) WHERE is_open;
