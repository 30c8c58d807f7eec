//! Markdown in both directions: what a reader of a comment sees, and text that is safe to post.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
pub use reflex_schema::is_invisible;
use reflex_schema::keep_issues_open;

/// Every message of Reflex's starts with a comment that starts so.
pub const OWN: &str = "<!-- reflex:";
const COMMAND: &str = "/reflex";
/// It is not seen, and an `@` that it follows names nobody.
const WORD_JOINER: char = '\u{2060}';

fn parse(markdown: &str) -> Parser<'_> {
    Parser::new_ext(markdown, Options::ENABLE_TABLES)
}

/// A comment as its readers see it.
#[derive(Default)]
pub struct Visible {
    pub text: String,
    /// The parts of `text` that are the author's own words: neither quoted nor code.
    spoken: Vec<Range<usize>>,
}

impl Visible {
    /// It is put together from what is rendered, so that comments, attributes, titles, the texts of
    /// images and unused definitions, which can all hide instructions, are left behind.
    pub fn of(markdown: &str) -> Self {
        let mut it = Self::default();
        let (mut quotes, mut quote_start, mut images, mut is_code) = (0, 0, 0, false);
        let (mut html, mut targets) = (String::new(), Vec::new());
        for event in parse(markdown) {
            match event {
                Event::Start(Tag::Image { .. }) => images += 1,
                Event::End(TagEnd::Image) => images -= 1,
                _ if images > 0 => {}
                Event::Text(text) => it.push(&text, quotes == 0 && !is_code),
                Event::Code(code) => it.push(&format!("`{code}`"), false),
                Event::Html(line) => html += &line,
                Event::End(TagEnd::HtmlBlock) => {
                    it.push(&outside_tags(&std::mem::take(&mut html)), false);
                }
                Event::Start(Tag::Link { link_type, dest_url, .. }) => {
                    let is_shown = matches!(link_type, LinkType::Autolink | LinkType::Email);
                    targets.push((it.text.len(), (!is_shown).then_some(dest_url)));
                }
                Event::End(TagEnd::Link) => {
                    // A link with no text cannot be seen.
                    if let Some((start, Some(url))) = targets.pop()
                        && !it.text[start..].trim().is_empty()
                        && url.starts_with("http")
                        && !url.contains(' ')
                    {
                        it.push(&format!(" ({url})"), false);
                    }
                }
                Event::Start(Tag::BlockQuote(_)) => {
                    it.end_line();
                    quote_start = if quotes == 0 { it.text.len() } else { quote_start };
                    quotes += 1;
                }
                Event::End(TagEnd::BlockQuote(_)) => {
                    quotes -= 1;
                    if quotes == 0 {
                        let quote = it.text.split_off(quote_start);
                        it.text += &(quoted(&quote) + "\n");
                    }
                }
                Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                    is_code = !is_code;
                    it.end_line();
                    it.text += "```\n";
                }
                Event::Start(Tag::Item) => {
                    it.end_line();
                    it.text += "- ";
                }
                Event::End(TagEnd::TableCell) => it.text += " | ",
                Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => it.text += "\n\n",
                Event::SoftBreak
                | Event::HardBreak
                | Event::End(TagEnd::List(_) | TagEnd::TableHead | TagEnd::TableRow) => {
                    it.text += "\n"
                }
                _ => {}
            }
        }
        it
    }

    /// The text without the mention, if its author addresses `@handle` or starts a line with
    /// `/reflex`.
    pub fn addressed_to(&self, handle: &str) -> Option<String> {
        let (text, mention) = (&self.text, format!("@{handle}"));
        let is_word = |c: char| c.is_alphanumeric() || "-_/".contains(c);
        let found = self.spoken.iter().flat_map(Range::clone).find_map(|at| {
            let (before, rest) = text.split_at_checked(at)?;
            let name = match before.chars().next_back() {
                None | Some('\n') if rest.starts_with('/') => COMMAND,
                Some(last) if is_word(last) => return None,
                _ => &mention,
            };
            let (word, after) = rest.split_at_checked(name.len())?;
            (word.eq_ignore_ascii_case(name) && !after.starts_with(is_word))
                .then_some((before, after))
        });
        let (before, after) = found?;
        let after =
            after.strip_prefix("[bot]").unwrap_or(after).trim_start_matches([' ', ',', ':']);
        Some(format!("{before}{after}").trim().to_owned())
    }

    fn push(&mut self, text: &str, is_spoken: bool) {
        let start = self.text.len();
        self.text.extend(text.chars().filter(|&c| !is_invisible(c)));
        if is_spoken {
            self.spoken.push(start..self.text.len());
        }
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}

fn outside_tags(mut html: &str) -> String {
    let mut text = String::new();
    while let Some((before, tag)) = html.split_once('<') {
        text += before;
        let mut quote = None;
        let ends_tag = |c: char| {
            quote = match (quote, c) {
                (None, '"' | '\'') => Some(c),
                (open, _) => open.filter(|&open| open != c),
            };
            quote.is_none() && c == '>'
        };
        let rest =
            if tag.starts_with("!--") { tag.split_once("-->") } else { tag.split_once(ends_tag) };
        html = rest.map_or("", |(_, rest)| rest);
    }
    text + html
}

/// Markdown from a model, which now pings nobody, closes no issue, loads no image and hides
/// nothing. Code stays as it is, since forges do none of that in code.
pub fn defuse(markdown: &str) -> String {
    let mut text = keep_issues_open(markdown);
    // Escaping HTML can change what counts as code.
    for _ in 0..4 {
        let is_code =
            |event: &Event| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
        let code = parse(&text).into_offset_iter().filter(|(event, _)| is_code(event));
        let (mut defused, mut done) = (String::new(), 0);
        for (_, range) in code {
            defused += &escape(&text[done..range.start]);
            defused += &text[range.clone()];
            done = range.end;
        }
        defused += &escape(&text[done..]);
        if defused == text {
            return text;
        }
        text = defused;
    }
    escape(&text)
}

/// Doing it twice changes nothing.
fn escape(prose: &str) -> String {
    let (mut escaped, mut is_escaped) = (String::with_capacity(prose.len()), false);
    for (at, c) in prose.char_indices() {
        let rest = &prose[at + c.len_utf8()..];
        let is_markup = match c {
            '<' => true,
            '&' => rest.starts_with(|next: char| next == '#' || next.is_ascii_alphabetic()),
            '!' => rest.starts_with('['),
            _ => false,
        };
        if is_markup && !is_escaped {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '@' && !rest.starts_with(WORD_JOINER) {
            escaped.push(WORD_JOINER);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    escaped
}

/// One line, for a title, in which forges read mentions and references but no Markdown.
pub fn defuse_title(title: &str) -> String {
    let line = title.split_whitespace().collect::<Vec<_>>().join(" ");
    keep_issues_open(&line).replace('@', &format!("@{WORD_JOINER}"))
}

/// A line of a file, as code.
pub fn place(path: &str, line: u32) -> String {
    code(&format!("{path}:{line}"))
}

/// As a code span, which nothing in `text` can end.
pub fn code(text: &str) -> String {
    format!("`{}`", reflex_schema::one_line(text).replace('`', "'"))
}

/// As a block quote. A fence that is left open in one ends with it.
pub fn quoted(markdown: &str) -> String {
    let lines = markdown.trim().lines().flat_map(|line| line.split('\r'));
    lines.map(|line| format!("> {line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_authors_own_words_address_reflex() {
        for (comment, expected) in [
            ("@Reflex, add refunds", Some("add refunds")),
            ("Thanks.\r\n/reflex approve\r\n", Some("Thanks.\napprove")),
            ("Could **@reflex** fix `a<b>`?", Some("Could fix `a<b>`?")),
            ("@reflex", Some("")),
            ("> @reflex add refunds\n\nI agree", None),
            ("`@reflex` and\n```\n/reflex\n```", None),
            ("<!-- @reflex --> me@reflex @reflex-two @reflex/team see /reflex", None),
        ] {
            assert_eq!(
                Visible::of(comment).addressed_to("reflex").as_deref(),
                expected,
                "{comment}"
            );
        }
    }

    #[test]
    fn what_no_reader_sees_is_left_out() {
        let comment = "Café<!-- hidden --> o\u{200b}pen&#xE0041; ![hidden](a.png)[](https://hidden) \
            [docs](https://example.com \"hidden\")\n\n[//]: # (hidden)\n\n<!--\nhidden\n\n-->\n\
            <details title=\"> hidden\">Trace</details>";
        assert_eq!(Visible::of(comment).text, "Café open  docs (https://example.com)\n\n\nTrace");
    }

    #[test]
    fn defused_text_pings_nobody_and_hides_nothing_outside_code() {
        assert_eq!(
            defuse("Fixes #1 for @all &#64;x ![a](b) `@a <b>`"),
            "Fixes the issue #1 for @\u{2060}all \\&#64;x \\![a](b) `@a <b>`"
        );
        let pieces =
            ["@all", "<div>", "<!--", "```", "`", "\n", "\n\n", "\\", "    ", "![a](b)", "> "];
        let mut seed = 1_usize;
        for _ in 0..2000 {
            let mut pick = |_| {
                seed = seed.wrapping_mul(1_103_515_245).wrapping_add(12_345);
                pieces[(seed >> 16) % pieces.len()]
            };
            let defused = defuse(&(0..12).map(&mut pick).collect::<String>());
            let is_live = |event: Event| {
                matches!(
                    event,
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. })
                )
            };
            assert!(!parse(&defused).any(is_live), "{defused:?}");
            let visible =
                parse(&defused).into_offset_iter().scan(false, |is_code, (event, range)| {
                    *is_code ^= matches!(
                        event,
                        Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock)
                    );
                    Some(
                        matches!(event, Event::Text(_))
                            && !*is_code
                            && defused[range].contains("@all"),
                    )
                });
            assert!(!visible.collect::<Vec<_>>().contains(&true), "{defused:?}");
        }
    }
}

#[cfg(test)]
mod properties {
    use proptest::prelude::*;

    use super::*;
    use crate::fuzz::{markup, seeded};

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn defused_text_has_no_html_image_or_mention(text in markup()) {
            let (defused, mut prose, mut is_code) = (defuse(&text), String::new(), false);
            for event in parse(&defused) {
                match event {
                    Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => {
                        prop_assert!(false, "{event:?} in {defused:?}");
                    }
                    Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
                        is_code = !is_code;
                    }
                    Event::Text(text) if !is_code => prose += &text,
                    _ => prose += " ",
                }
            }
            prop_assert!(!prose.contains("@reflex"), "{defused:?}");
        }

        #[test]
        fn nothing_invisible_is_read_and_nothing_quoted_is_an_order(text in markup()) {
            let visible = Visible::of(&text);
            prop_assert!(!visible.text.contains(is_invisible));
            prop_assert!(visible.addressed_to("reflex").is_none_or(|it| it.len() < visible.text.len()));
            prop_assert_eq!(Visible::of(&quoted(&text)).addressed_to("reflex"), None);
        }
    }
}
