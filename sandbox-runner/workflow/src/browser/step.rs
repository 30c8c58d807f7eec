//! What is done in a browser, in terms that hold in another one and that a person can follow.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Step {
    Open { path: String },
    Click { target: Target },
    Type { target: Target, text: String },
    Press { key: Key },
    Resize { width: u32, height: u32 },
    Audit,
}

/// An element, as the outline shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// Such as `button`, `link` or `textbox`; `text` for plain text.
    #[schemars(length(max = 40))]
    pub role: String,
    /// Empty if it has none.
    #[schemars(length(max = 400))]
    pub name: String,
    /// Its number, where several have this role and name. By default, the first.
    #[schemars(range(min = 1))]
    pub nth: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Key {
    Enter,
    Tab,
    ShiftTab,
    Escape,
    Space,
    Backspace,
    Delete,
    ArrowLeft,
    ArrowUp,
    ArrowRight,
    ArrowDown,
    PageUp,
    PageDown,
    Home,
    End,
}

impl Target {
    pub fn index(&self) -> usize {
        self.nth.unwrap_or(1).saturating_sub(1) as usize
    }
}

impl Key {
    /// Its `code`, its `keyCode` and the text that it makes.
    pub fn event(self) -> (String, u8, &'static str) {
        let (number, text) = match self {
            Self::Backspace => (8, ""),
            Self::Tab | Self::ShiftTab => (9, ""),
            Self::Enter => (13, "\r"),
            Self::Escape => (27, ""),
            Self::Space => (32, " "),
            Self::PageUp => (33, ""),
            Self::PageDown => (34, ""),
            Self::End => (35, ""),
            Self::Home => (36, ""),
            Self::ArrowLeft => (37, ""),
            Self::ArrowUp => (38, ""),
            Self::ArrowRight => (39, ""),
            Self::ArrowDown => (40, ""),
            Self::Delete => (46, ""),
        };
        (format!("{self:?}").replace("Shift", ""), number, text)
    }
}

impl Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Open { path } => write!(out, "Open {path}"),
            Self::Click { target } => write!(out, "Click {target}"),
            Self::Type { target, text } => write!(out, "Enter {text:?} in {target}"),
            Self::Press { key: Key::ShiftTab } => write!(out, "Press Shift+Tab"),
            Self::Press { key } => write!(out, "Press {key:?}"),
            Self::Resize { width, height } => write!(out, "Make the window {width} × {height}"),
            Self::Audit => write!(out, "Check accessibility and layout"),
        }
    }
}

impl Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &*self.name {
            "" => write!(out, "the unnamed {}", self.role)?,
            name => write!(out, "the {} {name:?}", self.role)?,
        }
        self.nth.filter(|&nth| nth > 1).map_or(Ok(()), |nth| write!(out, " (number {nth})"))
    }
}
