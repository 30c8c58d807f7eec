//! Writing to the person at the terminal.

use std::fmt::Display;
use std::io::{self, Write};

/// Prints a line. A reader that has gone away, such as `head`, does not stop the command.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Text from a repository, with the characters that would command a terminal made visible.
pub fn plain(text: &str) -> String {
    let commands = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(['\r', '\n'], " ").replace(commands, "\u{fffd}")
}

/// As many of `lines` as a person reads, and then the number of the rest.
pub fn first_few(lines: impl IntoIterator<Item = String>) -> Vec<String> {
    const SHOWN: usize = 10;
    let mut lines = Vec::from_iter(lines);
    if lines.len() > SHOWN + 1 {
        let rest = lines.drain(SHOWN..).count();
        lines.push(format!("…and {rest} more"));
    }
    lines
}
