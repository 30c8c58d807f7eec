//! Lessons about comments that carry a marker, such as `# type:` or `// @ts-ignore`.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use reflex_schema::Check;
use regex::Regex;
use serde_json::json;

use super::code::{Code, Comment, words_in};
use super::draft::Draft;
use super::hunks::{Hunk, hunks};
use super::matching::check_of;
use super::wording::{Wording, quoted};
use super::{ChangedFile, Correction};

/// A longer hunk holds the words of any comment by chance.
const MAX_HUNK_LINES: usize = 12;
/// A marked comment this far up speaks to a tool about the whole file.
const TOP_LINES: u32 = 2;
/// What turns a tool off is another sort of comment than what informs it, whatever its marker.
const SILENCING: &str = r"\b(ignore|disable|skip)\b";

static MARKED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"^([#/*-]+)\s*(?:-\*- )?([a-z][\w-]*:|[@+][\w-]+|[A-Z]{3,}\b|[a-z]+(?:-[a-z]+)+)(.*)",
    )
    .expect("a valid literal")
});
static SILENCES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(SILENCING).expect("a valid literal"));

struct Marked<'t> {
    comment: &'t Comment,
    text: &'t str,
    sign: &'t str,
    marker: &'t str,
    content: &'t str,
}

/// What became of a marked comment.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fate<'t> {
    /// The code now says what it said.
    Code,
    Marker(&'t str),
    Gone,
}

pub(super) fn lessons<'t>(correction: &Correction<'t>) -> Vec<Draft<'t>> {
    correction.files.iter().flat_map(|file| lessons_in(file, correction)).collect()
}

fn lessons_in<'t>(file: &ChangedFile<'t>, correction: &Correction) -> Vec<Draft<'t>> {
    let (mut old, new) = (marked(file.before), marked(file.after));
    let survivors: HashSet<_> = new.iter().map(Marked::sort).collect();
    old.retain(|comment| !survivors.contains(&comment.sort()));
    if old.is_empty() {
        return Vec::new();
    }
    let hunks = hunks(file.before.text(), file.after.text());
    let sites: Vec<_> = hunks.iter().map(|hunk| hunk.site(file.path)).collect();
    let mut drafts = BTreeMap::new();
    for comment in &old {
        let index = sites.partition_point(|site| *site.before.end() < comment.comment.line);
        let Some((hunk, site)) = hunks.get(index).zip(sites.get(index)) else { continue };
        let first = new.partition_point(|new| new.comment.line < *site.after.start());
        let successor = new.get(first).filter(|new| site.after.contains(&new.comment.line));
        if hunk.before.len().max(hunk.after.len()) > MAX_HUNK_LINES {
            continue;
        }
        let fate = comment.fate(hunk, successor);
        let went_alone =
            hunk.after.is_empty() && file.edits.is_empty() && comment.comment.line <= TOP_LINES;
        if fate != Fate::Gone
            || went_alone && comment.marker.contains(char::is_lowercase)
            || correction.names(words_in(comment.marker))
        {
            let fresh = comment.draft(file.before, &fate);
            let shown = |lines: &[&str]| lines.join("\n").trim().to_owned();
            let draft = drafts.entry(comment.sort()).or_insert(fresh);
            draft.add_text_site(site.clone(), &shown(&hunk.before), &shown(&hunk.after));
        }
    }
    drafts.into_values().collect()
}

fn marked<'t>(code: &'t Code) -> Vec<Marked<'t>> {
    let read = |comment: &'t Comment| {
        let text = &code.text()[comment.range.clone()];
        let (_, [sign, marker, content]) = MARKED.captures(text)?.extract();
        Some(Marked { comment, text, sign, marker, content })
    };
    code.comments.iter().filter_map(read).collect()
}

impl<'t> Marked<'t> {
    fn sort(&self) -> (&'t str, bool) {
        (self.marker, SILENCES.is_match(self.text))
    }

    fn fate(&self, hunk: &Hunk, successor: Option<&Marked<'t>>) -> Fate<'t> {
        let (before, after) = (hunk.before.join("\n"), hunk.after.join("\n"));
        let times = |text: &str, word| words_in(text).filter(|own| *own == word).count();
        let stays = |word| times(&after, word) >= times(&before, word);
        let all_stays = words_in(self.content).all(stays);
        match successor {
            Some(new) if all_stays && before.replace(self.text, new.text) == after => {
                Fate::Marker(new.marker)
            }
            None if all_stays
                && words_in(self.content).count() > 0
                && !after.contains(self.sign) =>
            {
                Fate::Code
            }
            _ => Fate::Gone,
        }
    }

    fn draft(&self, code: &Code, fate: &Fate) -> Draft<'t> {
        let end = if self.marker.ends_with(':') { "" } else { r"([^\w-]|$)" };
        let regex = format!(r"^\W*?{}{end}", regex::escape(self.marker));
        let mut rule = json!({ "kind": self.comment.kind, "regex": regex });
        if !self.sort().1 {
            rule["not"] = json!({ "regex": SILENCING });
        }
        let spelt = |marker| quoted(&format!("{} {marker}", self.sign));
        let statement = match fate {
            Fate::Code => format!("Say it in code instead of a {} comment.", spelt(self.marker)),
            Fate::Marker(new) => format!("Write {} instead of {}.", spelt(new), spelt(self.marker)),
            Fate::Gone => format!("Do not leave {} comments.", spelt(self.marker)),
        };
        let wording = Wording::new(format!("no {} comments", self.marker), statement);
        Draft::new(wording, Check::ForbiddenSyntax(check_of(code.language, rule)))
    }
}
