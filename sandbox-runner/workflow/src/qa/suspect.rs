//! What the exploring model answers with. None of it counts until the host has seen it too.

use reflex_sandbox::Secrets;
use reflex_schema::Severity;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Account {
    /// What you tried, and what you did not get to, in a few sentences.
    #[schemars(length(max = 2000))]
    pub explored: String,
    #[schemars(length(max = 10))]
    pub bugs: Vec<Suspect>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub(super) struct Suspect {
    /// What goes wrong for a user, and where.
    #[schemars(length(min = 1, max = 150))]
    pub title: String,
    pub severity: Severity,
    /// What should happen, what happens instead, and why.
    #[schemars(length(max = 2000))]
    pub problem: String,
    /// With the file and the line, if you found them.
    #[schemars(length(max = 2000))]
    pub suggested_fix: String,
    pub symptom: Option<usize>,
    pub step: Option<usize>,
    #[schemars(length(max = 200))]
    pub shows: Option<String>,
}

impl Account {
    pub fn redacted(mut self, secrets: &Secrets) -> Self {
        let texts = self
            .bugs
            .iter_mut()
            .flat_map(|it| [&mut it.title, &mut it.problem, &mut it.suggested_fix]);
        for text in texts.chain([&mut self.explored]) {
            *text = secrets.redact(text);
        }
        self
    }
}
