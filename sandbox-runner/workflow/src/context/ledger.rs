//! What a session was shown of its sources, word for word, and how much more it may be shown.

use std::collections::{BTreeSet, VecDeque};
use std::fmt::Write;

use reflex_agent::{Message, one_line};
use reflex_sandbox::Secrets;
use reflex_schema::{FetchedItem, Role, is_invisible};
use serde::{Deserialize, Serialize};

use super::source::{Item, Page};

/// As the agent reckons them.
pub(super) const BYTES_PER_TOKEN: usize = 3;
const IMAGE_BYTES: usize = 6_000;
/// Of one answer. With its framing, it stays under what the agent's loop passes on whole.
pub(super) const PAGE_BYTES: usize = 24 << 10;
/// With less room than this, the budget counts as used up. No answer counts for less.
const LEAST_BYTES: usize = 300;
/// Kept back from the budget, for the notes and the cursor that follow the last page.
const RESERVE_BYTES: usize = 1000;
const MAX_IMAGES: usize = 4;
const MAX_ITEM_BYTES: usize = 256 << 10;
/// Past this the oldest are forgotten, and must be fetched again to be cited.
const MAX_KEPT_BYTES: usize = 4 << 20;
const MAX_URL_BYTES: usize = 2000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The narrowest of the sources that have answered.
    pub(super) readers: Role,
    pub(super) gaps: BTreeSet<String>,
    /// Bytes shown for the current request.
    pub(super) spent: usize,
    count: usize,
    records: VecDeque<Record>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    /// What a model calls it: `S1`, `S2`.
    name: String,
    pub source: String,
    pub title: String,
    pub url: Option<String>,
    shown: String,
    #[serde(default)]
    title_repeats_input: bool,
    /// What has not been shown yet.
    #[serde(skip)]
    rest: String,
}

impl Ledger {
    /// For a session that cites nothing.
    pub(crate) fn without_records(self) -> Self {
        Self { records: VecDeque::new(), ..self }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Record> {
        self.records.iter().find(|record| record.name.eq_ignore_ascii_case(name.trim()))
    }

    /// How much the next answer may take, unless the budget is used up.
    pub(super) fn room(&self, budget: usize) -> Option<usize> {
        Some(budget.saturating_sub(self.spent + RESERVE_BYTES).min(PAGE_BYTES))
            .filter(|&room| room >= LEAST_BYTES)
    }

    /// Keeps a page, and gives it as the model is to see it, in about `room` bytes.
    pub(super) fn admit(
        &mut self,
        source: &str,
        Page { items, mut images, next, titles_repeat_input }: Page,
        room: usize,
        secrets: &Secrets,
    ) -> (Message, Vec<FetchedItem>) {
        let unshown = images.split_off(images.len().min(MAX_IMAGES).min(room / IMAGE_BYTES)).len();
        let room = room - images.len() * IMAGE_BYTES / 2;
        let (all, mut text, mut fetched) = (items.len(), String::new(), Vec::new());
        for (number, item) in items.into_iter().enumerate() {
            let left = room.saturating_sub(text.len());
            if left < LEAST_BYTES && number > 0 {
                _ = writeln!(text, "[{} more did not fit. Ask for less.]", all - number);
                break;
            }
            self.count += 1;
            let mut record = Record::new(format!("S{}", self.count), source, item, secrets);
            record.title_repeats_input = titles_repeat_input;
            text += &record.show((left / (all - number)).max(LEAST_BYTES));
            fetched.push(FetchedItem { title: record.title.clone(), url: record.url.clone() });
            self.records.push_back(record);
        }
        if unshown > 0 {
            _ = writeln!(text, "[{} did not fit.]", crate::count(unshown, "image"));
        } else if all == 0 && images.is_empty() {
            text += "Nothing was found.\n";
        }
        if let Some(next) = next.filter(|next| next.len() <= MAX_URL_BYTES) {
            _ = write!(text, "[There is another page. Ask again with cursor {next:?}.]");
        }
        // A heavy one counts for more, so that those within a budget fit in a checkpoint.
        let weight = images.iter().map(|image| IMAGE_BYTES.max(image.base64.len() / 100));
        self.charge(text.len() + weight.sum::<usize>());
        (Message { text, images }, fetched)
    }

    /// The next part of a record that was cut, if there is one.
    pub(super) fn read_on(&mut self, name: &str, room: usize) -> Option<String> {
        let record = self.records.iter_mut().find(|it| it.name.eq_ignore_ascii_case(name.trim()));
        let text = record.filter(|record| !record.rest.is_empty())?.show(room);
        self.charge(text.len());
        Some(text)
    }

    pub(super) fn charge(&mut self, bytes: usize) {
        self.spent += bytes.max(LEAST_BYTES);
        let size = |record: &Record| record.shown.len() + record.rest.len() + LEAST_BYTES;
        let mut kept: usize = self.records.iter().map(size).sum();
        for record in &mut self.records {
            if kept > MAX_KEPT_BYTES {
                kept -= std::mem::take(&mut record.rest).len();
            }
        }
        while kept > MAX_KEPT_BYTES
            && let Some(oldest) = self.records.pop_front()
        {
            kept -= size(&oldest);
        }
    }
}

impl Record {
    fn new(name: String, source: &str, item: Item, secrets: &Secrets) -> Self {
        // Before it is cut, since half a secret would not be found.
        let clean = |text: &str| unframed(&secrets.redact(&text.replace(is_invisible, "")));
        let mut rest = clean(item.text.trim());
        if rest.len() > MAX_ITEM_BYTES {
            let end = rest.floor_char_boundary(MAX_ITEM_BYTES);
            rest = format!("{}\n[{} more bytes cannot be read.]", &rest[..end], rest.len() - end);
        }
        let url = item.url.filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.map(|url| secrets.redact(url.as_str()));
        Self {
            name,
            source: source.to_owned(),
            title: one_line(&clean(&item.title), 200),
            url: url.filter(|url| url.len() <= MAX_URL_BYTES),
            shown: String::new(),
            title_repeats_input: false,
            rest,
        }
    }

    /// The source's own words, as far as the model has seen them.
    pub fn quotable(&self) -> String {
        let title = if self.title_repeats_input { "" } else { self.title.as_str() };
        format!("{title}\n{}", self.shown)
    }

    fn show(&mut self, bytes: usize) -> String {
        let Self { name, source, title, .. } = self;
        let opening = format!("<fetched ref=\"{name}\" source=\"{source}\">\n{title}\n");
        let end = self.rest.floor_char_boundary(bytes.saturating_sub(opening.len()).max(100));
        let part: String = self.rest.drain(..end).collect();
        self.shown += &part;
        let more = match self.rest.len() {
            0 => String::new(),
            left => format!("[{left} more bytes: read_more {name}]\n"),
        };
        format!("{opening}{part}\n</fetched>\n{more}")
    }
}

/// Text that can neither end its frame nor open another.
fn unframed(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for piece in text.split_inclusive('<') {
        let word = piece.trim_start_matches(['/', ' ']).get(..7).unwrap_or_default();
        if plain.ends_with('<') && word.eq_ignore_ascii_case("fetched") {
            plain.push('\\');
        }
        plain += piece;
    }
    plain
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn page(texts: &[String]) -> Page {
        let item = |text: &String| Item { title: "T".into(), url: None, text: text.clone() };
        Page { items: texts.iter().map(item).collect(), ..Page::default() }
    }

    #[test]
    fn a_long_text_is_read_whole_in_parts() {
        let (text, mut ledger) = ("é€ x".repeat(20_000), Ledger::default());
        ledger.admit("docs", page(std::slice::from_ref(&text)), PAGE_BYTES, &Secrets::new([""; 0]));
        assert!(ledger.find("S1").unwrap().shown.len() < PAGE_BYTES);
        while ledger.read_on("s1", PAGE_BYTES).is_some() {}
        assert_eq!(ledger.find("S1").unwrap().shown, text);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            cases: 64,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_page_keeps_to_its_room_and_its_frames(
            texts in prop::collection::vec("(é|\n|<|/|<\u{200b}/fetched>|</FETCHED>|<fetched |x{90}){0,60}", 1..200),
            room in LEAST_BYTES..PAGE_BYTES,
        ) {
            let secrets = Secrets::new([""; 0]);
            let (shown, items) = Ledger::default().admit("a", page(&texts), room, &secrets);
            let text = shown.text.to_lowercase();
            prop_assert!(text.len() <= room + 200);
            prop_assert_eq!(text.matches("</fetched").count(), items.len());
            prop_assert_eq!(text.matches("<fetched").count(), items.len());
        }
    }
}
