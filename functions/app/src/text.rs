//! Short texts that people type.

use crate::{Error, Result};

/// One line of at most `limit` characters, without the space around it.
pub fn line<'a>(field: &str, value: &'a str, limit: usize) -> Result<&'a str> {
    let value = value.trim();
    if value.is_empty() || value.chars().count() > limit || value.contains(char::is_control) {
        return Err(Error::Invalid(format!(
            "`{field}` must be one line of 1 to {limit} characters."
        )));
    }
    Ok(value)
}

pub fn name(value: &str) -> Result<&str> {
    line("name", value, 100)
}

/// At most `limit` characters. NUL is left out, since SQLite's text ends at one.
pub fn shorten(value: &str, limit: usize) -> String {
    let mut characters = value.chars().filter(|&character| character != '\0');
    let mut short: String = characters.by_ref().take(limit).collect();
    if characters.next().is_some() {
        short.pop();
        short.push('…');
    }
    short
}

/// Text of any number of lines, with plain line ends and without the space around it.
pub fn prose(field: &str, value: &str, limit: usize) -> Result<String> {
    let value = value.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n");
    if value.chars().count() > limit {
        return Err(Error::Invalid(format!("Shorten `{field}` to {limit} characters.")));
    }
    Ok(value)
}

/// As [`prose`], in place. Blank text becomes absent.
pub fn optional_prose(field: &str, value: &mut Option<String>, limit: usize) -> Result<()> {
    let tidy = value.as_deref().map(|text| prose(field, text, limit)).transpose()?;
    *value = tidy.filter(|text| !text.is_empty());
    Ok(())
}

/// What a message's author wrote, without the lines that they quote. Only this can be an order.
pub fn unquoted(message: &str) -> String {
    Vec::from_iter(message.lines().filter(|line| !line.starts_with("> "))).join("\n")
}
