use std::borrow::Cow;

/// About `limit` bytes of `text`, from both its ends: a command's verdict is usually at the bottom.
pub(crate) fn abridged(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    let head = text.floor_char_boundary(limit / 2);
    let tail = text.ceil_char_boundary(text.len() - limit / 2);
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The start of `text`, as one line with no control characters.
pub fn one_line(text: &str, chars: usize) -> String {
    reflex_schema::one_line(text).chars().take(chars).collect::<String>().trim_end().to_owned()
}
