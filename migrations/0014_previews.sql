-- A link's secret is a signature, which is not stored. Revoking a link deletes its row.
CREATE TABLE share_links (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    session_id TEXT NOT NULL REFERENCES sessions (id),
    created_by TEXT NOT NULL REFERENCES principals,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX share_links_by_session ON share_links (session_id, expires_at);
