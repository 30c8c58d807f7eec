-- Sessions that go on, what they spend and deliver, personal tokens and the public demo.
-- A `day` is the time at which that day starts, in UTC.

-- A session has no repository until it is routed. SQLite cannot drop a NOT NULL, only a column.
DROP INDEX sessions_by_repository;
DROP INDEX sessions_by_repository_and_status;
ALTER TABLE sessions RENAME COLUMN repository_id TO required_repository_id;
ALTER TABLE sessions ADD COLUMN repository_id TEXT REFERENCES repositories; -- the first
UPDATE sessions SET repository_id = required_repository_id;
ALTER TABLE sessions DROP COLUMN required_repository_id;

ALTER TABLE sessions ADD COLUMN parent_id TEXT;
ALTER TABLE sessions ADD COLUMN rule TEXT; -- that it revises or reports
ALTER TABLE sessions ADD COLUMN proposal_kind TEXT;
ALTER TABLE sessions ADD COLUMN heard INTEGER NOT NULL DEFAULT 0; -- by the checkpoint
UPDATE sessions SET proposal_kind = 'lessons' WHERE proposal IS NOT NULL;
CREATE INDEX sessions_by_repository ON sessions (repository_id, rule, kind);
CREATE INDEX sessions_by_kind ON sessions (workspace_id, kind);
CREATE INDEX sessions_by_creator ON sessions (created_by);
CREATE INDEX sessions_by_parent ON sessions (parent_id) WHERE parent_id IS NOT NULL;

-- Every repository of a session, the first included.
CREATE TABLE session_repositories (
    repository_id TEXT NOT NULL REFERENCES repositories,
    session_number INTEGER NOT NULL REFERENCES sessions,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    position INTEGER NOT NULL,
    PRIMARY KEY (repository_id, session_number)
) STRICT, WITHOUT ROWID;
CREATE INDEX session_repositories_by_session ON session_repositories (session_number, position);
INSERT INTO session_repositories SELECT repository_id, number, workspace_id, 0 FROM sessions;

-- What a search reads, in lower case. It is no FTS table, since D1 cannot export one.
CREATE TABLE session_texts (
    session_number INTEGER PRIMARY KEY REFERENCES sessions,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    said TEXT NOT NULL,
    summary TEXT NOT NULL DEFAULT ''
) STRICT;
INSERT INTO session_texts
SELECT number, workspace_id, lower(title), lower(coalesce(summary, '')) FROM sessions;

-- Kept by triggers, so that counting does not grow with history.
CREATE TABLE session_counts (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    status TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, status)
) STRICT, WITHOUT ROWID;
INSERT INTO session_counts SELECT workspace_id, status, count(*) FROM sessions GROUP BY 1, 2;
CREATE TRIGGER count_new_session AFTER INSERT ON sessions WHEN new.kind != 'read'
BEGIN
    INSERT INTO session_counts VALUES (new.workspace_id, new.status, 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;
CREATE TRIGGER count_changed_session AFTER UPDATE OF status ON sessions WHEN new.kind != 'read'
BEGIN
    UPDATE session_counts SET count = count - 1
    WHERE workspace_id = old.workspace_id AND status = old.status;
    INSERT INTO session_counts VALUES (new.workspace_id, new.status, 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

-- Which events are `person_said`.
CREATE TABLE messages (
    session_id TEXT NOT NULL REFERENCES sessions (id),
    seq INTEGER NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    said_by TEXT NOT NULL REFERENCES principals,
    bytes INTEGER NOT NULL,
    PRIMARY KEY (session_id, seq)
) STRICT, WITHOUT ROWID;

ALTER TABLE jobs ADD COLUMN heard INTEGER NOT NULL DEFAULT 0; -- the last message when it was leased
ALTER TABLE jobs ADD COLUMN cancelled_after INTEGER; -- the last message when it was cancelled
ALTER TABLE jobs ADD COLUMN cancelled_by TEXT; -- a name
CREATE INDEX jobs_by_session ON jobs (session_id);

CREATE TABLE spending (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    day INTEGER NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    phase TEXT NOT NULL,
    model TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES principals,
    repository_id TEXT REFERENCES repositories, -- the session's first
    turns INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    nano_usd INTEGER NOT NULL,
    unpriced_turns INTEGER NOT NULL,
    UNIQUE (session_id, day, phase, model, person_id)
) STRICT;
CREATE INDEX spending_by_day ON spending (workspace_id, day);

-- What sessions have pushed.
CREATE TABLE branches (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    day INTEGER NOT NULL,
    at INTEGER NOT NULL, -- of the first push
    duration_ms INTEGER, -- from the request to then; null unless it is a Build delivery
    session_id TEXT NOT NULL REFERENCES sessions (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    draft INTEGER NOT NULL,
    UNIQUE (session_id, repository_id)
) STRICT;
CREATE INDEX branches_by_day ON branches (workspace_id, day);
INSERT OR IGNORE INTO branches (workspace_id, day, at, session_id, repository_id, branch, commit_id, draft)
SELECT workspace_id, approved_at - approved_at % 86400000, approved_at, session_id, repository_id,
       branch, commit_id, 0
FROM rules ORDER BY number;

-- Mistakes prevented. Only a session's have a path.
CREATE TABLE catches (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    day INTEGER NOT NULL,
    at INTEGER NOT NULL,
    repository_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    source TEXT NOT NULL,
    person_id TEXT NOT NULL REFERENCES principals,
    session_id TEXT REFERENCES sessions (id),
    path TEXT,
    line INTEGER,
    UNIQUE (repository_id, rule, fingerprint)
) STRICT;
CREATE INDEX catches_by_day ON catches (workspace_id, day);

-- Violations that CI has reported on a change, and not yet seen repaired.
CREATE TABLE sightings (
    repository_id TEXT NOT NULL REFERENCES repositories,
    change TEXT NOT NULL,
    rule TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    expires_at INTEGER NOT NULL,
    PRIMARY KEY (repository_id, change, rule, fingerprint)
) STRICT, WITHOUT ROWID;
CREATE INDEX sightings_by_expiry ON sightings (expires_at);

ALTER TABLE rules ADD COLUMN origin_id TEXT; -- the session that first taught it
UPDATE rules SET origin_id = session_id;

ALTER TABLE repositories ADD COLUMN description TEXT;

ALTER TABLE principals ADD COLUMN models TEXT NOT NULL DEFAULT '[]'; -- a runner's, as JSON
-- Requests made in the minute that starts at this time.
ALTER TABLE principals ADD COLUMN requests_since INTEGER NOT NULL DEFAULT 0;
ALTER TABLE principals ADD COLUMN requests INTEGER NOT NULL DEFAULT 0;

ALTER TABLE credentials ADD COLUMN name TEXT NOT NULL DEFAULT 'First token';
ALTER TABLE credentials ADD COLUMN created_at INTEGER;

ALTER TABLE workspaces ADD COLUMN budgets TEXT; -- JSON; the defaults if null
-- These three are a demo visitor's.
ALTER TABLE workspaces ADD COLUMN expires_at INTEGER;
ALTER TABLE workspaces ADD COLUMN address_hash TEXT;
ALTER TABLE workspaces ADD COLUMN jobs_asked INTEGER NOT NULL DEFAULT 0;
CREATE INDEX workspaces_by_expiry ON workspaces (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX workspaces_by_address ON workspaces (address_hash) WHERE address_hash IS NOT NULL;

-- Whether this database is a live server's or a demo's. The first to use it decides.
CREATE TABLE installation (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    mode TEXT NOT NULL
) STRICT;
INSERT INTO installation SELECT 1, 'live'
WHERE EXISTS (SELECT 1 FROM repositories) OR EXISTS (SELECT 1 FROM principals WHERE id != 'owner');

-- Every blob, recorded before it is written. At `check_at` it is deleted, unless a row names it.
CREATE TABLE blobs (
    payload TEXT PRIMARY KEY,
    check_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX blobs_by_check ON blobs (check_at);
CREATE INDEX blob_in_task ON sessions (task) WHERE task GLOB 'blob:*';
CREATE INDEX blob_in_checkpoint ON sessions (checkpoint) WHERE checkpoint GLOB 'blob:*';
CREATE INDEX blob_in_proposal ON sessions (proposal) WHERE proposal GLOB 'blob:*';
CREATE INDEX blob_in_event ON events (body) WHERE body GLOB 'blob:*';
CREATE INDEX blob_in_decision ON jobs (decision) WHERE decision GLOB 'blob:*';
CREATE INDEX blob_in_lesson ON rules (lesson) WHERE lesson GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT task, 0 FROM sessions WHERE task GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT checkpoint, 0 FROM sessions WHERE checkpoint GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT proposal, 0 FROM sessions WHERE proposal GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT body, 0 FROM events WHERE body GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT decision, 0 FROM jobs WHERE decision GLOB 'blob:*';
INSERT OR IGNORE INTO blobs SELECT lesson, 0 FROM rules WHERE lesson GLOB 'blob:*';
