-- Reports and context sources.

ALTER TABLE sessions ADD COLUMN report TEXT; -- payload
CREATE INDEX blob_in_report ON sessions (report) WHERE report GLOB 'blob:*';
-- Whether it has read a source that is for members only. `clearance` says for which.
ALTER TABLE sessions ADD COLUMN confidential INTEGER NOT NULL DEFAULT 0;

-- A runner's last test of its sources, as JSON.
ALTER TABLE principals ADD COLUMN sources TEXT;
ALTER TABLE principals ADD COLUMN sources_tested_at INTEGER;
ALTER TABLE principals ADD COLUMN sources_test TEXT; -- asked, then running, then null again
