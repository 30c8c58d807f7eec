//! Which blocks of sessions a search can pass over. A tick notes the pieces of words that a full
//! block holds. A block that has changed since is searched whole, so the index is never behind.

use std::collections::BTreeSet;

use serde::Deserialize;

use crate::db::{list, sql};
use crate::page::Page;
use crate::{App, Result};

/// As in the triggers that keep `search_blocks`.
const BLOCK_BITS: u32 = 8;
const PIECE_BYTES: usize = 8;
/// A block with more than these is always searched whole. A parameter may have 2 MB.
const MAX_PIECES: usize = 100_000;
const MAX_LIST_BYTES: usize = 1_500_000;

/// The blocks that wait for [`App::index_texts`]. Its terms are those of `stale_search_blocks`.
const STALE: &str = "search_blocks WHERE is_full AND indexed_version != version";
/// Only these hurry a tick. Retention changes old blocks all day, and each rebuild reads 256 texts.
pub const NEVER_INDEXED: &str =
    "search_blocks WHERE is_full AND indexed_version != version AND indexed_version = 0";

/// SQL that walks `table` block by block. Its `column` holds a session's number.
pub fn by_blocks(table: &str, column: &str) -> String {
    format!("search_blocks AS blocks CROSS JOIN {table} ON {}", in_block(column, "blocks.block"))
}

fn in_block(column: &str, block: &str) -> String {
    format!("{column} >= {block} << {BLOCK_BITS} AND {column} < ({block} + 1) << {BLOCK_BITS}")
}

impl Page {
    /// For a query that starts with [`by_blocks`]. It keeps to those that may hold all `words`.
    pub fn in_blocks_with(self, words: &[&str], column: &str) -> Self {
        let may_hold = "NOT has_pieces OR instr((
            SELECT piece FROM search_pieces WHERE block = blocks.block AND piece >= ?
            ORDER BY piece LIMIT 1), ?) = 1";
        let page = self.ordered_as(
            format!("blocks.block DESC, {column} DESC"),
            // The `+` keeps SQLite from starting each block's walk at the cursor.
            format!("blocks.block <= ? >> {BLOCK_BITS} AND +{column} < ?"),
        );
        words.iter().fold(page, |page, word| page.filter(may_hold, Some(first_piece(word))))
    }
}

impl App {
    /// Brings the pieces of one block up to date, which also forgets the words of deleted texts.
    pub(crate) async fn index_texts(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Stale {
            block: i64,
            version: i64,
        }
        #[derive(Deserialize)]
        struct Said {
            text: String,
        }

        let next = sql!(format!("SELECT block, version FROM {STALE} ORDER BY block LIMIT 1"));
        let Some(Stale { block, version }) = self.first(next).await? else { return Ok(()) };
        let texts = format!(
            "SELECT said || ' ' || summary AS text FROM session_texts WHERE {}",
            in_block("session_number", "?1"),
        );
        let texts: Vec<Said> = self.all(sql!(texts, block)).await?;
        let pieces = pieces(texts.iter().map(|it| it.text.as_str()));
        let (has_pieces, pieces) = (pieces.is_some(), pieces.unwrap_or_else(|| "[]".into()));

        let forget = "DELETE FROM search_pieces
                      WHERE block = ?1 AND piece NOT IN (SELECT value FROM json_each(?2))";
        let add = "INSERT OR IGNORE INTO search_pieces SELECT ?1, value FROM json_each(?2)";
        let note = "UPDATE search_blocks SET indexed_version = version, has_pieces = ?2
                    WHERE block = ?1";
        let is_unchanged =
            sql!("(SELECT version FROM search_blocks WHERE block = ?1) = ?2", block, version);
        let statements = vec![
            sql!(forget, block, pieces),
            sql!(add, block, pieces),
            sql!(note, block, has_pieces),
        ];
        self.batch_if(is_unchanged, statements).await.map(drop)
    }
}

/// As a JSON list, unless there are too many. Whatever is part of a word in `texts`, its
/// [`first_piece`] is the start of one of these.
fn pieces<'a>(texts: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut pieces = BTreeSet::new();
    for word in BTreeSet::from_iter(texts.flat_map(str::split_whitespace)) {
        pieces.extend(word.char_indices().map(|(at, _)| first_piece(&word[at..])));
        if pieces.len() > MAX_PIECES {
            return None;
        }
    }
    Some(list(&pieces)).filter(|json| json.len() <= MAX_LIST_BYTES)
}

fn first_piece(text: &str) -> &str {
    &text[..text.floor_char_boundary(PIECE_BYTES)]
}
