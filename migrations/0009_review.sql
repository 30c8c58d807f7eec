-- Reviews of pull requests and branches, and their findings from round to round.

-- Since when its pull requests are reviewed unasked. Null if they are not.
ALTER TABLE repositories ADD COLUMN reviewed_since INTEGER;

CREATE TABLE review_rounds (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL UNIQUE REFERENCES sessions (id),
    repository_id TEXT NOT NULL REFERENCES repositories,
    subject TEXT NOT NULL, -- `#12`, or a revision
    pull INTEGER, -- these two are a pull request's
    commit_id TEXT,
    summary TEXT, -- JSON: its result, as far as a forge is told
    results INTEGER NOT NULL DEFAULT 0, -- a session that is taken up again has another
    posted INTEGER NOT NULL DEFAULT 0, -- the last of them that has been dealt with
    told TEXT -- the digest of what the pull request then said
) STRICT;
CREATE INDEX review_rounds_by_subject ON review_rounds (repository_id, subject);

-- Only those that were confirmed. The rest are in their session's events.
CREATE TABLE findings (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    subject TEXT NOT NULL,
    id TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    commit_id TEXT NOT NULL,
    finding TEXT NOT NULL, -- JSON
    state TEXT NOT NULL DEFAULT 'open',
    fixed_in TEXT,
    dismissed_by TEXT, -- a name
    note TEXT,
    comment_id INTEGER,
    url TEXT,
    shown TEXT, -- the state that the forge shows. Null until it is posted
    fix_session TEXT,
    fix_from TEXT, -- the commit that the fix was asked for on
    learn_session TEXT,
    UNIQUE (repository_id, subject, id)
) STRICT;
CREATE INDEX findings_by_fix ON findings (fix_session) WHERE fix_session IS NOT NULL;
