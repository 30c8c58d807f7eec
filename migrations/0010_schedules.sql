CREATE TABLE schedules (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    owner_id TEXT NOT NULL REFERENCES principals,
    settings TEXT NOT NULL, -- JSON
    channel TEXT, -- JSON: the Slack channel that the settings name
    next_at INTEGER -- null while it is paused
) STRICT;
CREATE INDEX schedules_by_workspace ON schedules (workspace_id);
CREATE INDEX schedules_by_due ON schedules (next_at) WHERE next_at IS NOT NULL;

-- The key is what makes a due time count once.
CREATE TABLE schedule_runs (
    schedule_id TEXT NOT NULL REFERENCES schedules ON DELETE CASCADE,
    due_at INTEGER NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT REFERENCES sessions (id),
    skipped TEXT, -- why there is no session
    PRIMARY KEY (schedule_id, due_at)
) STRICT, WITHOUT ROWID;
CREATE INDEX schedule_runs_by_session ON schedule_runs (session_id) WHERE session_id IS NOT NULL;
