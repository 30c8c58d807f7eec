-- Running it for a team: a fair queue, runners' replicas, retention, and sums that stay cheap to read.

-- Jobs are claimed in order of `round`, and a lane has one job in each round.
ALTER TABLE jobs ADD COLUMN lane TEXT; -- the session's repository, or its starter until it has one
ALTER TABLE jobs ADD COLUMN round INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN queued_at INTEGER; -- if that is later than `created_at`
ALTER TABLE jobs ADD COLUMN instance TEXT; -- of the runner
UPDATE jobs SET lane = (SELECT coalesce(repository_id, created_by) FROM sessions WHERE id = session_id)
WHERE state != 'done';
CREATE INDEX queue ON jobs (round) WHERE state = 'queued';
CREATE INDEX queue_by_lane ON jobs (lane, round) WHERE state = 'queued';
CREATE INDEX jobs_served ON jobs (round, lane) WHERE runner_id IS NOT NULL;

-- A job joins the round that is being served, or the first later one in which its lane has none.
CREATE TRIGGER place_in_queue AFTER INSERT ON jobs WHEN new.state = 'queued'
BEGIN
    UPDATE jobs SET (lane, round) = (
        SELECT own, max(
            coalesce((SELECT max(round) + 1 FROM jobs WHERE state = 'queued' AND lane = own), 0),
            served + EXISTS (SELECT 1 FROM jobs WHERE runner_id IS NOT NULL AND round = served AND lane = own))
        FROM (SELECT coalesce(repository_id, created_by) AS own FROM sessions WHERE id = new.session_id),
             (SELECT coalesce(max(round), 0) AS served FROM jobs WHERE runner_id IS NOT NULL))
    WHERE number = new.number;
END;

-- The processes that use a runner's token.
CREATE TABLE runner_instances (
    runner_id TEXT NOT NULL REFERENCES principals,
    id TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    slots INTEGER NOT NULL,
    seen_at INTEGER NOT NULL,
    PRIMARY KEY (runner_id, id)
) STRICT, WITHOUT ROWID;
CREATE INDEX runners ON principals (workspace_id) WHERE role = 'runner' AND removed_at IS NULL;

-- Goes up when someone may have lost access, so that an open stream knows when to look again.
ALTER TABLE workspaces ADD COLUMN access_changes INTEGER NOT NULL DEFAULT 0;
CREATE TRIGGER count_changed_member AFTER UPDATE OF role, grants, removed_at ON principals
BEGIN
    UPDATE workspaces SET access_changes = access_changes + 1 WHERE id = old.workspace_id;
END;
CREATE TRIGGER count_changed_credential AFTER UPDATE ON credentials
BEGIN
    UPDATE workspaces SET access_changes = access_changes + 1 WHERE id = old.workspace_id;
END;
CREATE TRIGGER count_ended_credential AFTER DELETE ON credentials
BEGIN
    UPDATE workspaces SET access_changes = access_changes + 1 WHERE id = old.workspace_id;
END;

ALTER TABLE workspaces ADD COLUMN retention_days INTEGER; -- null keeps everything
ALTER TABLE sessions ADD COLUMN kept_at INTEGER NOT NULL DEFAULT 0; -- when retention last spared it
ALTER TABLE sessions ADD COLUMN expired INTEGER NOT NULL DEFAULT 0; -- 1 while its log is deleted, then 2
CREATE INDEX sessions_by_age ON sessions (workspace_id, max(updated_at, kept_at))
WHERE expired = 0 AND status NOT IN ('queued', 'running', 'waiting');
CREATE INDEX expiring_sessions ON sessions (id) WHERE expired = 1;
CREATE INDEX rules_by_session ON rules (session_id);
CREATE INDEX rules_by_origin ON rules (origin_id);
CREATE INDEX offers_by_session ON offers (session_id);

-- Counters for Prometheus.
CREATE TABLE tallies (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    label TEXT NOT NULL,
    count INTEGER NOT NULL,
    sum INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, name, label)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER tally_ended_session AFTER UPDATE OF status ON sessions
WHEN new.status != old.status AND new.status NOT IN ('queued', 'running', 'waiting')
BEGIN
    INSERT INTO tallies VALUES (new.workspace_id, 'ended', new.status, 1, 0)
    ON CONFLICT DO UPDATE SET count = count + 1;
END;

-- `spending`, summed. The rows whose `day` is -1 hold all time, by model alone.
CREATE TABLE spending_sums (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    day INTEGER NOT NULL,
    repository_id TEXT NOT NULL, -- empty for none
    person_id TEXT NOT NULL,
    model TEXT NOT NULL,
    turns INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    estimated INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    nano_usd INTEGER NOT NULL,
    unpriced_turns INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, day, repository_id, person_id, model)
) STRICT, WITHOUT ROWID;
INSERT INTO spending_sums
SELECT workspace_id, iif(daily, day, -1), iif(daily, coalesce(repository_id, ''), ''),
       iif(daily, person_id, ''), model, sum(turns), sum(input_tokens), sum(cache_read_tokens),
       sum(cache_write_tokens), sum(output_tokens), max(estimated), sum(duration_ms), sum(nano_usd),
       sum(unpriced_turns)
FROM spending, (SELECT 1 AS daily UNION ALL SELECT 0) GROUP BY 1, 2, 3, 4, 5;

-- `catches`, counted by day and in all. The demo's scripted ones say nothing of a rule's worth.
CREATE TABLE daily_catches (
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    day INTEGER NOT NULL,
    repository_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (workspace_id, day, repository_id, rule)
) STRICT, WITHOUT ROWID;
CREATE TABLE rule_catches (
    repository_id TEXT NOT NULL REFERENCES repositories,
    rule TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    count INTEGER NOT NULL,
    unscripted INTEGER NOT NULL,
    last_unscripted_at INTEGER NOT NULL,
    PRIMARY KEY (repository_id, rule)
) STRICT, WITHOUT ROWID;
INSERT INTO daily_catches
SELECT workspace_id, day, repository_id, rule, count(*) FROM catches GROUP BY 1, 2, 3, 4;
INSERT INTO rule_catches
SELECT repository_id, rule, workspace_id, count(*), sum(source != 'scripted'),
       max(at * (source != 'scripted'))
FROM catches GROUP BY 1, 2;
CREATE TRIGGER count_catch AFTER INSERT ON catches
BEGIN
    INSERT INTO daily_catches VALUES (new.workspace_id, new.day, new.repository_id, new.rule, 1)
    ON CONFLICT DO UPDATE SET count = count + 1;
    INSERT INTO rule_catches VALUES (new.repository_id, new.rule, new.workspace_id, 1,
        new.source != 'scripted', new.at * (new.source != 'scripted'))
    ON CONFLICT DO UPDATE SET count = count + 1, unscripted = unscripted + excluded.unscripted,
        last_unscripted_at = max(last_unscripted_at, excluded.last_unscripted_at);
END;

CREATE INDEX catches_by_repository ON catches (repository_id, day);
CREATE INDEX catches_by_rule ON catches (rule, day);
CREATE INDEX branches_by_repository ON branches (repository_id, day);
CREATE INDEX spending_by_repository ON spending (repository_id, day);
CREATE INDEX delivery_times ON branches (workspace_id, day, repository_id, duration_ms, draft)
WHERE duration_ms IS NOT NULL;
CREATE INDEX rules_by_status ON rules (workspace_id, status, repository_id, eval_cases);
CREATE INDEX unread_skills ON skill_trials (repository_id, name, at)
WHERE given AND NOT was_read AND design != 'replay' AND turns > 0;

-- What curation last worked out for a skill that has many trials.
CREATE TABLE skill_measurements (
    repository_id TEXT NOT NULL REFERENCES repositories,
    name TEXT NOT NULL,
    workspace_id TEXT NOT NULL REFERENCES workspaces,
    digest TEXT NOT NULL,
    at INTEGER NOT NULL,
    measurement TEXT NOT NULL, -- JSON
    PRIMARY KEY (repository_id, name)
) STRICT;
