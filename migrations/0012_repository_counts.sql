-- As `session_counts`, by each session's first repository, for members who see only some.
CREATE TABLE repository_counts (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    repository_id TEXT NOT NULL REFERENCES repositories,
    status TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, repository_id, status)
) STRICT, WITHOUT ROWID;
INSERT INTO repository_counts SELECT workspace_id, repository_id, status, sum(listed) FROM sessions
WHERE repository_id IS NOT NULL AND kind != 'read' GROUP BY 1, 2, 3;

-- A session is inserted with no repository, so it enters these counts by an update.
CREATE TRIGGER count_session_in_repository AFTER UPDATE OF status, listed, repository_id ON sessions
WHEN new.kind != 'read' AND new.repository_id IS NOT NULL
BEGIN
    UPDATE repository_counts SET count = count - old.listed
    WHERE workspace_id = old.workspace_id AND repository_id = old.repository_id AND status = old.status;
    INSERT INTO repository_counts VALUES (new.workspace_id, new.repository_id, new.status, new.listed)
    ON CONFLICT DO UPDATE SET count = count + new.listed;
END;
