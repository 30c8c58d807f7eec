-- What became of each bug that a QA session asked a forge to file.
CREATE TABLE filings (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    repository_id TEXT NOT NULL REFERENCES repositories (id),
    fingerprint TEXT NOT NULL,
    issue INTEGER NOT NULL, -- its number on the forge
    fate TEXT NOT NULL, -- JSON
    UNIQUE (session_id, fingerprint)
) STRICT;
CREATE INDEX filings_by_bug ON filings (repository_id, fingerprint);
