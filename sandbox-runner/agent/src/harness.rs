//! Coding agents that can stand in for Reflex's own loop.

use crate::protocol::Protocol;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Harness {
    Codex,
    ClaudeCode,
}

impl Harness {
    /// What takes a provider's place in a model's name.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "codex" => Some(Self::Codex),
            "claude-code" => Some(Self::ClaudeCode),
            _ => None,
        }
    }

    /// The provider whose address and key it gets, and the protocol that this must speak.
    pub(crate) fn provider(self) -> (&'static str, Protocol) {
        match self {
            Self::Codex => ("openai", Protocol::Responses),
            Self::ClaudeCode => ("anthropic", Protocol::Messages),
        }
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Codex => "codex",
            Self::ClaudeCode => "claude",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Codex => "Codex CLI",
            Self::ClaudeCode => "Claude Code",
        }
    }
}
