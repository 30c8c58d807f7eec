//! Which models a runner has, so that pages can say when there is none.

use reflex_agent::Settings;
use reflex_schema::{Phase, RunnerModel, SessionKind};

/// The phases that call a model.
const USES: [(SessionKind, Phase); 6] = [
    (SessionKind::Learn, Phase::Generalize),
    (SessionKind::Route, Phase::Route),
    (SessionKind::Build, Phase::Plan),
    (SessionKind::Build, Phase::Implement),
    (SessionKind::Build, Phase::Review),
    (SessionKind::Fresh, Phase::WithMemory),
];

/// A model that cannot be used, such as one without its key, is left out.
pub(super) fn configured(settings: &Settings) -> Vec<RunnerModel> {
    let model = |(kind, phase)| {
        let name = settings.model(kind, phase).ok()??.name().to_owned();
        Some(RunnerModel { kind, phase, name })
    };
    USES.into_iter().filter_map(model).collect()
}
