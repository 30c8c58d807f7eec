-- Rules that are promoted across repositories. Git is the authority on where each is in force.

ALTER TABLE workspaces ADD COLUMN rollout_policy TEXT; -- JSON; the default if null

-- One version of a rule. Once `lesson` is set it never changes, so an approval is of that text.
CREATE TABLE rollouts (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    source_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    everywhere INTEGER NOT NULL, -- whether repositories join as they are registered
    stage TEXT NOT NULL DEFAULT 'proposed',
    proposed_by TEXT NOT NULL REFERENCES principals,
    proposed_at INTEGER NOT NULL,
    authors TEXT NOT NULL, -- JSON: the members who may not approve it, as of when it was read
    read_by TEXT NOT NULL UNIQUE, -- the session that reads the rule, and sets the next four
    lesson TEXT, -- payload
    statement TEXT,
    commit_id TEXT,
    runs_commands INTEGER NOT NULL DEFAULT 0,
    promoted_at INTEGER, -- until then, only those who see the source see it
    ended TEXT -- who ended it, and why
) STRICT;
CREATE INDEX rollouts_by_rule ON rollouts (workspace_id, rule);
CREATE INDEX blob_in_rollout ON rollouts (lesson) WHERE lesson GLOB 'blob:*';

CREATE TABLE rollout_approvals (
    rollout_id TEXT NOT NULL REFERENCES rollouts (id),
    level TEXT NOT NULL,
    member_id TEXT NOT NULL REFERENCES principals,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    at INTEGER NOT NULL,
    PRIMARY KEY (rollout_id, level, member_id)
) STRICT, WITHOUT ROWID;

-- A repository has one session for a rollout, and so one branch. Each look is a turn of it.
CREATE TABLE rollout_targets (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    rollout_id TEXT NOT NULL REFERENCES rollouts (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    accepted_by TEXT REFERENCES principals, -- the maintainer who lets its commands run here
    due INTEGER NOT NULL, -- whether something has changed since the last turn was queued
    session_id TEXT UNIQUE,
    standing TEXT, -- JSON: what the last turn found
    matches TEXT NOT NULL DEFAULT '[]', -- JSON
    looked_at INTEGER,
    digest TEXT, -- of the rule of this id, when any job last read the default branch
    noticed TEXT, -- the merge or the conflict for which a turn was last asked
    retries INTEGER NOT NULL DEFAULT 0, -- how many turns in a row had failed before the last one
    is_counting INTEGER NOT NULL DEFAULT 0, -- whether the rule of this id is now this rollout's
    counts_from INTEGER NOT NULL, -- since when
    counted INTEGER NOT NULL DEFAULT 0, -- the catches from the times that it was before
    UNIQUE (rollout_id, repository_id)
) STRICT;
CREATE INDEX rollout_targets_by_repository ON rollout_targets (repository_id);
CREATE INDEX due_rollout_targets ON rollout_targets (workspace_id) WHERE due;

-- Who has approved a lesson in words of their own.
CREATE TABLE rewordings (
    repository_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    member_id TEXT NOT NULL REFERENCES principals,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    PRIMARY KEY (repository_id, rule, member_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE exemptions (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    granted_under TEXT NOT NULL REFERENCES rollouts (id),
    paths TEXT NOT NULL, -- JSON; empty for the whole repository
    reason TEXT NOT NULL,
    granted_by TEXT NOT NULL REFERENCES principals,
    granted_at INTEGER NOT NULL,
    until INTEGER NOT NULL,
    revoked_by TEXT REFERENCES principals,
    ended_at INTEGER
) STRICT;
CREATE INDEX exemptions_by_rule ON exemptions (rule, repository_id);
CREATE INDEX open_exemptions ON exemptions (workspace_id, until) WHERE ended_at IS NULL;
