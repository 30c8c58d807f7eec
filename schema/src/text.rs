//! Text from people and models.

/// `text` with one space for each run of spaces, line breaks and control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether a reader would miss it, though a model would not.
pub fn is_invisible(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e01ef}')
}

/// How many more bytes of text fit.
pub struct Room(pub usize);

impl Room {
    /// Whether `text` fits. If it does, there is that much less room.
    pub fn takes(&mut self, text: &str) -> bool {
        self.0.checked_sub(text.len()).map(|left| self.0 = left).is_some()
    }
}
