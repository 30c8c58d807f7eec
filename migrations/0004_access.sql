-- Who may do what: roles, grants, scoped tokens, linked accounts, invitations and the audit log.

-- `role` holds in every repository. This JSON object raises it in some, by their ids.
ALTER TABLE principals ADD COLUMN grants TEXT NOT NULL DEFAULT '{}';
-- Those whom only a forge has vouched for keep what they had: it vouches for them each time.
UPDATE principals SET role = iif(
    (name GLOB '* (GitHub)' OR name GLOB '* (Gitea)')
    AND NOT EXISTS (SELECT 1 FROM credentials WHERE principal_id = principals.id),
    'guest', 'maintainer')
WHERE role = 'member';

-- JSON lists that a token is limited to. Null is no limit.
ALTER TABLE credentials ADD COLUMN scopes TEXT;
ALTER TABLE credentials ADD COLUMN repositories TEXT;

ALTER TABLE sessions ADD COLUMN clearance TEXT NOT NULL DEFAULT 'viewer'; -- the least role that sees it
ALTER TABLE sessions ADD COLUMN ceiling TEXT; -- the lowest role of the others who have directed it
ALTER TABLE sessions ADD COLUMN candidates TEXT; -- JSON: where it may be routed; anywhere if null
ALTER TABLE sessions ADD COLUMN vouched_in TEXT; -- the repository whose forge vouched for its starter
UPDATE sessions SET vouched_in = repository_id
WHERE created_by IN (SELECT id FROM principals WHERE role = 'guest');

-- Members' accounts on other services. A removed member keeps theirs, and so stays out.
CREATE TABLE accounts (
    id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    service TEXT NOT NULL COLLATE NOCASE,
    service_id TEXT NOT NULL, -- never a login, which can pass to someone else
    name TEXT NOT NULL,
    principal_id TEXT NOT NULL REFERENCES principals,
    linked_at INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, service, service_id)
) STRICT;

-- Those not yet accepted.
CREATE TABLE invitations (
    id TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    hash TEXT NOT NULL UNIQUE, -- SHA-256 of the link's code
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    grants TEXT NOT NULL,
    invited_by TEXT NOT NULL REFERENCES principals,
    expires_at INTEGER NOT NULL
) STRICT;

-- The OAuth client that signs people in with GitHub. Its secret is in `secrets`.
CREATE TABLE github_clients (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces,
    url TEXT NOT NULL,
    client_id TEXT NOT NULL
) STRICT;

CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    at INTEGER NOT NULL,
    actor_id TEXT NOT NULL REFERENCES principals,
    via TEXT, -- the token or the account; null for a browser
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_workspace ON audit (workspace_id);
CREATE INDEX audit_by_actor ON audit (actor_id);
