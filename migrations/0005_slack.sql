-- Slack, signed webhooks, and decisions that name what they answer.

ALTER TABLE sessions ADD COLUMN proposal_seq INTEGER; -- of the event that made the last proposal
ALTER TABLE sessions ADD COLUMN proposals INTEGER NOT NULL DEFAULT 0; -- those that take a decision
-- A proposal's event comes just before the one that says that the session waits.
UPDATE sessions SET proposals = proposal_kind != 'question', proposal_seq = (
    SELECT max(seq) - 1 FROM events
    WHERE session_id = sessions.id AND body GLOB '{"type":"status_changed","status":"waiting"*')
WHERE proposal_kind IS NOT NULL;

CREATE TABLE slack_apps (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces,
    api_url TEXT NOT NULL,
    team_id TEXT NOT NULL,
    team TEXT NOT NULL,
    bot_user TEXT NOT NULL, -- the id that Reflex writes as
    handle TEXT NOT NULL
) STRICT;

-- What Reflex posts. A row is written before its message is, and gets `ts` after.
CREATE TABLE slack_messages (
    name TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    channel TEXT NOT NULL,
    begun_at INTEGER NOT NULL,
    ts TEXT,
    bare TEXT -- JSON: the message without its buttons, while it has them
) STRICT;
CREATE INDEX slack_messages_in_flight ON slack_messages (channel) WHERE ts IS NULL;

CREATE TABLE hooks (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    settings TEXT NOT NULL, -- JSON
    created_at INTEGER NOT NULL,
    refusal TEXT -- why the last signed request started nothing
) STRICT;

-- The requests of the last week that started a session.
CREATE TABLE hook_requests (
    hook_id TEXT NOT NULL REFERENCES hooks ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    at INTEGER NOT NULL,
    PRIMARY KEY (hook_id, message_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX hook_requests_by_time ON hook_requests (hook_id, at);
