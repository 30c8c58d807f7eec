//! What the two attempts show.

use reflex_schema::{Attempt, Breach, Ending};

use crate::count;

pub struct Conclusion {
    /// Whether the agent with the memory did the task and broke no rule.
    pub held: bool,
    pub summary: String,
}

impl From<Conclusion> for Ending {
    fn from(Conclusion { held, summary }: Conclusion) -> Self {
        if held { Self::Completed { summary, published: None } } else { Self::Refused { summary } }
    }
}

/// The conclusion, and the control's violations of rules that the other agent kept.
pub(super) fn attempts(control: &Attempt, informed: &Attempt) -> (Conclusion, Vec<Breach>) {
    let conclude = |held, summary: String| {
        let label = if informed.scripted { "Scripted agent: " } else { "" };
        Conclusion { held, summary: format!("{label}{summary}") }
    };
    if informed.files.is_empty() {
        let summary = "With memory it changed nothing, so there is nothing to compare";
        return (conclude(false, summary.to_owned()), Vec::new());
    }
    // The two wrote different code, so violations are matched by rule and not by place.
    let was_kept = |breach: &&Breach| informed.breaches.iter().all(|it| it.rule != breach.rule);
    let prevented = control.breaches.iter().filter(was_kept).cloned().collect();
    let summary = match (control.breaches.len(), informed.breaches.len()) {
        (0, 0) => "No violation with memory or without, so this task shows no difference".into(),
        (without, 0) => format!("{} without memory, and none with it", count(without, "violation")),
        (without, with) => {
            format!("{} without memory, and {with} with it", count(without, "violation"))
        }
    };
    (conclude(informed.breaches.is_empty(), summary), prevented)
}
