//! The log as one flat JSON object a line, the same on every host and on a runner.

use std::fmt::Debug;

use anyhow::{Context as _, Result};
use serde_json::{Map, Value};
pub use tracing::Level;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};
use tracing_subscriber::registry::{LookupSpan, Registry};

pub const LEVEL: &str = "REFLEX_LOG_LEVEL";

/// What is logged when [`LEVEL`] is `level`. Libraries never get past warnings, since their
/// debugging quotes URLs and headers.
pub fn filter(level: Option<&str>) -> Result<Targets> {
    let level = level.map(str::trim).filter(|level| !level.is_empty()).unwrap_or("info");
    let level: Level = level
        .parse()
        .ok()
        .with_context(|| format!("{LEVEL} must be error, warn, info or debug"))?;
    Ok(Targets::new().with_default(level.min(Level::WARN)).with_target("reflex", level))
}

/// Makes this the process's log, unless it has one. `write` is given each line, without its end.
/// A host that adds the time itself needs no `clock`, which gives milliseconds since 1970.
pub fn to_json(filter: Targets, clock: Option<fn() -> i64>, write: fn(Level, &str)) {
    let subscriber = Registry::default().with(filter).with(Lines { clock, write });
    drop(tracing::subscriber::set_global_default(subscriber));
}

struct Lines {
    clock: Option<fn() -> i64>,
    write: fn(Level, &str),
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Lines {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let (level, mut line) = (*event.metadata().level(), Fields::default());
        if let Some(Ok(time)) = self.clock.map(|now| jiff::Timestamp::from_millisecond(now())) {
            line.0.insert("time".into(), format!("{time:.3}").into());
        }
        line.0.insert("level".into(), level.as_str().into());
        event.record(&mut line);
        for span in context.event_scope(event).into_iter().flatten() {
            if let Some(fields) = span.extensions().get::<Fields>() {
                line.0.extend(fields.0.clone());
            }
        }
        (self.write)(level, &Value::Object(line.0).to_string());
    }
}

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.record_str(field, &format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.0.insert(field.name().into(), value.into());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.0.insert(field.name().into(), value.into());
    }
}
