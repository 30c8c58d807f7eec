-- Lets a search pass over the sessions that cannot match. It is no FTS table, since D1 cannot
-- export one. A block is the 256 sessions whose numbers differ only in the last byte.

CREATE TABLE search_blocks (
    block INTEGER PRIMARY KEY,
    is_full INTEGER NOT NULL,
    version INTEGER NOT NULL DEFAULT 1, -- goes up with each change of its texts
    indexed_version INTEGER NOT NULL DEFAULT 0,
    has_pieces INTEGER NOT NULL DEFAULT 0 -- whether its pieces are those of its texts now
) STRICT;
CREATE INDEX stale_search_blocks ON search_blocks (block)
    WHERE is_full AND indexed_version != version;

-- The next few bytes from each place in each word of a block's texts.
CREATE TABLE search_pieces (
    block INTEGER NOT NULL,
    piece TEXT NOT NULL,
    PRIMARY KEY (block, piece)
) STRICT, WITHOUT ROWID;

INSERT INTO search_blocks (block, is_full)
SELECT session_number >> 8, (session_number >> 8) < (SELECT max(number) + 1 FROM sessions) >> 8
FROM session_texts GROUP BY 1;

CREATE TRIGGER note_new_text AFTER INSERT ON session_texts BEGIN
    INSERT INTO search_blocks (block, is_full)
    VALUES (new.session_number >> 8, (new.session_number & 255) = 255)
    ON CONFLICT DO UPDATE SET
        is_full = is_full OR excluded.is_full, version = version + 1, has_pieces = 0;
END;

CREATE TRIGGER note_changed_text AFTER UPDATE ON session_texts
WHEN new.said != old.said OR new.summary != old.summary BEGIN
    UPDATE search_blocks SET version = version + 1, has_pieces = 0
    WHERE block = new.session_number >> 8;
END;

CREATE TRIGGER note_deleted_text AFTER DELETE ON session_texts BEGIN
    UPDATE search_blocks SET version = version + 1, has_pieces = 0
    WHERE block = old.session_number >> 8;
END;
