-- Pull requests of any author: their check, and the lessons that are learned from them.

-- Whom the sessions belong to that nobody asked for. It counts as removed, so it is no member.
INSERT INTO principals (id, workspace_id, role, name, removed_at)
VALUES ('reflex', 'default', 'guest', 'Reflex', 0);

ALTER TABLE sessions ADD COLUMN pull TEXT; -- JSON: the pull request that it works on
ALTER TABLE sessions ADD COLUMN listed INTEGER NOT NULL DEFAULT 1;
CREATE INDEX listed_sessions ON sessions (workspace_id) WHERE listed;
DROP TRIGGER count_changed_session;
CREATE TRIGGER count_changed_session AFTER UPDATE OF status, listed ON sessions WHEN new.kind != 'read'
BEGIN
    UPDATE session_counts SET count = count - old.listed
    WHERE workspace_id = old.workspace_id AND status = old.status;
    INSERT INTO session_counts VALUES (new.workspace_id, new.status, new.listed)
    ON CONFLICT DO UPDATE SET count = count + new.listed;
END;

-- The number of the newest job that has reported the rules in force.
ALTER TABLE repositories ADD COLUMN rules_read_by INTEGER NOT NULL DEFAULT 0;
-- Up to when its forge has been asked what webhooks may have missed.
ALTER TABLE repositories ADD COLUMN swept_at INTEGER;
UPDATE repositories SET swept_at = strftime('%s', 'now') * 1000;
INSERT INTO outbox (workspace_id, key, effect, due_at)
SELECT DISTINCT workspace_id, 'sweep', '{"kind":"sweep"}', 0 FROM forges;

CREATE TABLE heads (
    repository_id TEXT NOT NULL REFERENCES repositories,
    number INTEGER NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    look_key TEXT NOT NULL, -- these two are the effect that looks at it
    look TEXT NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1,
    vouched TEXT, -- the commit that a maintainer has asked for
    round INTEGER NOT NULL DEFAULT 0, -- one more has the same commit checked again
    progress TEXT NOT NULL DEFAULT '{}', -- JSON: what has been checked and examined
    checking TEXT AS (progress ->> '$.running.session'),
    PRIMARY KEY (repository_id, number)
) STRICT;
CREATE INDEX heads_by_check ON heads (checking) WHERE checking IS NOT NULL;

-- The branches on which lessons gather. A repository has at most one that has not ended.
CREATE TABLE lesson_pulls (
    repository_id TEXT NOT NULL REFERENCES repositories,
    branch TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    forge TEXT,
    path TEXT COLLATE NOCASE, -- owner/name
    number INTEGER,
    url TEXT,
    mended TEXT, -- the two commits whose conflict was last given to a runner
    ended_at INTEGER,
    read_by TEXT, -- the session that finds out what its merge brought into force
    PRIMARY KEY (repository_id, branch)
) STRICT;

CREATE TABLE offers (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    branch TEXT NOT NULL,
    rule_id TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    rule TEXT NOT NULL, -- JSON: enough of it to know it again
    account TEXT NOT NULL, -- Markdown, for the pull request
    state TEXT NOT NULL DEFAULT 'pushed', -- then shown in an open pull request, then settled
    UNIQUE (repository_id, branch, rule_id)
) STRICT;

-- The index's rows of rules in force, kept in case their revision is turned down.
CREATE TABLE replaced_rules (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    id TEXT NOT NULL,
    statement TEXT NOT NULL,
    level TEXT NOT NULL,
    status TEXT NOT NULL,
    eval_cases INTEGER NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    origin_id TEXT,
    branch TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    approved_by TEXT NOT NULL REFERENCES principals,
    approved_at INTEGER NOT NULL,
    lesson TEXT NOT NULL, -- payload
    replaces TEXT,
    PRIMARY KEY (repository_id, id)
) STRICT;
CREATE INDEX blob_in_replaced_lesson ON replaced_rules (lesson) WHERE lesson GLOB 'blob:*';
