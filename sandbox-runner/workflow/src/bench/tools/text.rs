//! Files as a model reads and writes them: no byte order mark, and lines that end in `\n`.

use memchr::memmem;

const MARK: &[u8] = "\u{feff}".as_bytes();

pub fn as_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(without_mark(bytes)).replace("\r\n", "\n")
}

pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(MARK).unwrap_or(bytes)
}

/// At most about `bytes` of a line.
pub fn clipped(line: &str, bytes: usize) -> String {
    match line.floor_char_boundary(bytes) {
        end if end == line.len() => line.to_owned(),
        end => format!("{} [{} more bytes]", &line[..end], line.len() - end),
    }
}

/// `text` with the mark and the line ends of the file that it replaces.
pub fn in_style_of(file: &[u8], text: &str) -> Vec<u8> {
    let mark = if file.starts_with(MARK) && !text.starts_with('\u{feff}') { MARK } else { &[] };
    [mark, with_line_ends(ends_in_crlf(file) == Some(true), text).as_bytes()].concat()
}

/// Where a text is in a file, whichever line ends each has.
pub struct Occurrences<'a> {
    file: &'a [u8],
    /// They may overlap.
    spans: Vec<std::ops::Range<usize>>,
}

impl<'a> Occurrences<'a> {
    /// `text` is not empty.
    pub fn of(text: &str, file: &'a [u8]) -> Self {
        let text = text.replace("\r\n", "\n");
        // The file without the CR of each CRLF, and where in it those were.
        let (mut plain, mut dropped, mut done) = (Vec::with_capacity(file.len()), Vec::new(), 0);
        for at in memmem::find_iter(file, b"\r\n") {
            plain.extend_from_slice(&file[done..at]);
            dropped.push(plain.len());
            done = at + 1;
        }
        plain.extend_from_slice(&file[done..]);
        let in_file = |at: usize| at + dropped.partition_point(|&cr| cr < at);
        let finder = memmem::Finder::new(&text);
        let mut starts: Vec<_> = finder.find_iter(&plain).collect();
        if let [only] = starts[..] {
            starts.extend(finder.find(&plain[only + 1..]).map(|at| only + 1 + at));
        }
        let spans = starts.into_iter().map(|at| in_file(at)..in_file(at + text.len()));
        Self { file, spans: spans.collect() }
    }

    pub fn count(&self) -> usize {
        self.spans.len()
    }

    /// The lines on which the first `most` start.
    pub fn lines(&self, most: usize) -> Vec<usize> {
        let line = |at: usize| 1 + memchr::memchr_iter(b'\n', &self.file[..at]).count();
        self.spans.iter().take(most).map(|span| line(span.start)).collect()
    }

    /// The file with `text` in their places, with the line ends that are used there.
    pub fn replaced(&self, text: &str) -> Vec<u8> {
        let usual = ends_in_crlf(self.file) == Some(true);
        let text = text.replace("\r\n", "\n");
        let (mut result, mut done) = (Vec::new(), 0);
        for span in &self.spans {
            if span.start >= done {
                let is_crlf =
                    text.contains('\n') && ends_in_crlf(&self.file[span.start..]).unwrap_or(usual);
                result.extend_from_slice(&self.file[done..span.start]);
                result.extend_from_slice(with_line_ends(is_crlf, &text).as_bytes());
                done = span.end;
            }
        }
        result.extend_from_slice(&self.file[done..]);
        result
    }
}

/// Whether the first line does. `None` if it has no end.
fn ends_in_crlf(bytes: &[u8]) -> Option<bool> {
    memchr::memchr(b'\n', bytes).map(|at| bytes[..at].ends_with(b"\r"))
}

fn with_line_ends(is_crlf: bool, text: &str) -> String {
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn an_edit_leaves_other_bytes_alone() {
        let file = b"caf\xe9\none\r\ntwo\r\nthree\n";
        let edited = Occurrences::of("one\ntwo", file).replaced("1\n2\n2.5");
        assert_eq!(edited, b"caf\xe9\n1\r\n2\r\n2.5\r\nthree\n");
    }

    #[test]
    fn overlapping_places_are_ambiguous() {
        assert_eq!(Occurrences::of("a\na\n", b"a\na\na\n").lines(9), [1, 2]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_windows_file_is_edited_like_a_clean_one(
            file in "[aé\n]{0,12}\n",
            old in "[aé\n]{1,3}",
            new in "[b\n]{0,3}",
        ) {
            let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
            let edited = Occurrences::of(&old, &windows(&file)).replaced(&new);
            prop_assert_eq!(edited, windows(&file.replace(&old, &new)));
        }
    }
}
