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
