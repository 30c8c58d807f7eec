//! Talking with the person at the terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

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

/// [`plain`] for text of several lines.
pub fn printable(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// The start of a long text, and a mark where it was cut.
pub fn first_lines(text: &str) -> String {
    const SHOWN: usize = 12;
    let mut lines: Vec<_> = text.trim_end().lines().take(SHOWN + 1).collect();
    if let Some(last) = lines.get_mut(SHOWN) {
        *last = "…";
    }
    lines.join("\n")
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

/// `None` if the input has ended.
pub fn read_line(prompt: &str) -> io::Result<Option<String>> {
    let mut out = io::stdout();
    if write!(out, "{prompt}").and_then(|()| out.flush()).is_err() {
        // Nobody can see the question.
        return Ok(None);
    }
    let line = io::stdin().lines().next().transpose()?;
    if line.is_none() || !io::stdin().is_terminal() {
        say("");
    }
    Ok(line.map(|line| line.trim().to_owned()))
}
