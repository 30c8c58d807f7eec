-- The skill library, what is measured of it, and curation. Git is the authority on what loads.

CREATE TABLE skills (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT REFERENCES repositories, -- null for the organization's
    name TEXT NOT NULL,
    description TEXT, -- null until a version is approved, or the skill is found in git
    digest TEXT, -- of the version last approved
    retired TEXT, -- why
    account TEXT, -- the last approval or retirement, for its commits
    decisions INTEGER NOT NULL DEFAULT 0, -- how many of those there have been
    created_at INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX skills_by_name ON skills (workspace_id, name, coalesce(repository_id, ''));
CREATE INDEX skills_by_repository ON skills (repository_id);

CREATE TABLE skill_versions (
    skill_id TEXT NOT NULL REFERENCES skills (id),
    version INTEGER NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    digest TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'proposed',
    session_id TEXT REFERENCES sessions (id), -- until it is approved, only those who see this see it
    written_for TEXT REFERENCES repositories, -- only those who see this see it
    edit_of TEXT, -- a digest
    by_agent INTEGER NOT NULL,
    proposed_by TEXT NOT NULL REFERENCES principals,
    proposed_at INTEGER NOT NULL,
    decided_by TEXT REFERENCES principals,
    decided_at INTEGER,
    description TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (skill_id, version),
    UNIQUE (skill_id, digest)
) STRICT;
CREATE INDEX waiting_skills ON skill_versions (workspace_id, written_for) WHERE state = 'proposed';

-- The session that last wrote a skill to a branch in a repository.
CREATE TABLE skill_publications (
    skill_id TEXT NOT NULL REFERENCES skills (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    decision INTEGER NOT NULL, -- the skill's `decisions` then
    session_id TEXT NOT NULL REFERENCES sessions (id),
    PRIMARY KEY (skill_id, repository_id)
) STRICT, WITHOUT ROWID;

-- What each default branch held when a runner last read it.
CREATE TABLE skill_files (
    repository_id TEXT NOT NULL REFERENCES repositories,
    name TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    digest TEXT NOT NULL,
    read_at INTEGER NOT NULL DEFAULT 0, -- by an agent
    PRIMARY KEY (repository_id, name)
) STRICT, WITHOUT ROWID;

-- A run that had a skill or lacked it.
CREATE TABLE skill_trials (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    design TEXT NOT NULL, -- replay, hold_out, or plain for a Build that nothing is kept from
    given INTEGER NOT NULL,
    was_read INTEGER NOT NULL DEFAULT 0,
    at INTEGER NOT NULL,
    succeeded INTEGER, -- from here on, null until the run has ended
    tokens INTEGER,
    turns INTEGER,
    duration_ms INTEGER,
    nano_usd INTEGER, -- null if a price is not known
    UNIQUE (session_id, name, given)
) STRICT;
CREATE INDEX skill_trials_by_skill ON skill_trials (repository_id, name, at);

-- Which Builds have been replayed for which text.
CREATE TABLE skill_replays (
    skill_id TEXT NOT NULL REFERENCES skills (id),
    digest TEXT NOT NULL,
    build_id TEXT NOT NULL REFERENCES sessions (id),
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    PRIMARY KEY (skill_id, digest, build_id)
) STRICT, WITHOUT ROWID;

ALTER TABLE branches ADD COLUMN base TEXT; -- the commit that a Build first started from
CREATE INDEX builds_by_repository ON branches (repository_id, at) WHERE duration_ms IS NOT NULL;
ALTER TABLE repositories ADD COLUMN holds_out_skills INTEGER NOT NULL DEFAULT 0;

-- What each phase of a repository's last survey found.
CREATE TABLE surveys (
    repository_id TEXT NOT NULL REFERENCES repositories,
    phase TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    observations TEXT NOT NULL, -- JSON
    PRIMARY KEY (repository_id, phase)
) STRICT;

CREATE TABLE dismissals (
    repository_id TEXT NOT NULL REFERENCES repositories,
    key TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    dismissed_by TEXT NOT NULL REFERENCES principals,
    at INTEGER NOT NULL,
    note TEXT,
    PRIMARY KEY (repository_id, key)
) STRICT, WITHOUT ROWID;
