//! Which models a runner has, so that pages can say when there is none.

use reflex_agent::Settings;
use reflex_schema::{Phase, Reviewer, RunnerModel, SessionKind};

/// The phases that call a model.
const USES: &[(SessionKind, Phase)] = &[
    (SessionKind::Learn, Phase::Generalize),
    (SessionKind::Route, Phase::Route),
    (SessionKind::Build, Phase::Plan),
    (SessionKind::Build, Phase::Implement),
    (SessionKind::Build, Phase::Review),
    (SessionKind::Triage, Phase::Investigate),
    (SessionKind::Insights, Phase::Investigate),
    (SessionKind::Review, Phase::Review),
    (SessionKind::Qa, Phase::Explore),
    (SessionKind::Studio, Phase::Implement),
    (SessionKind::Prototype, Phase::Implement),
    (SessionKind::Fresh, Phase::WithMemory),
    (SessionKind::Survey, Phase::Contradictions),
];

/// A model that cannot be used, such as one without its key, is left out.
pub(super) fn configured(settings: &Settings) -> Vec<RunnerModel> {
    let model = |(kind, phase)| {
        let model = match phase {
            Phase::Review => settings.reviewer(kind, Reviewer::Lead),
            _ => settings.model(kind, phase),
        };
        let name = model.ok()??.name().to_owned();
        Some(RunnerModel { kind, phase, name })
    };
    USES.iter().copied().filter_map(model).collect()
}
