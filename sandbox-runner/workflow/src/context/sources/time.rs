//! Spans of time, as a model gives them.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::context::api::refuse;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Window {
    /// Such as `now-15m`, `now-6h`, `now-7d` or `2026-03-01T14:00:00Z`. By default, `now-1d`.
    from: Option<String>,
    /// By default, `now`.
    to: Option<String>,
}

impl Window {
    pub fn bounds(&self) -> Result<(Timestamp, Timestamp)> {
        let now = Timestamp::from_second(Timestamp::now().as_second())?;
        let bound =
            |given: &Option<String>, usual| instant(given.as_deref().unwrap_or(usual).trim(), now);
        match bound(&self.from, "now-1d").zip(bound(&self.to, "now")) {
            Some((from, to)) if from < to => Ok((from, to)),
            Some(_) => refuse("`from` must be before `to`."),
            None => refuse("Give a time like `now-6h` or `2026-03-01T14:00:00Z`."),
        }
    }
}

fn instant(text: &str, now: Timestamp) -> Option<Timestamp> {
    let Some(ago) = text.strip_prefix("now") else {
        // Seconds, a year or `20260301` would otherwise be a time in 1970, when nothing happened.
        let since_epoch = || match text.parse::<i64>().ok()? {
            ..1_000_000_000 => None,
            seconds @ 1_000_000_000..100_000_000_000 => Timestamp::from_second(seconds).ok(),
            milliseconds => Timestamp::from_millisecond(milliseconds).ok(),
        };
        let day = || format!("{text}T00:00:00Z").parse().ok();
        return text.parse().ok().or_else(since_epoch).or_else(day);
    };
    if ago.is_empty() {
        return Some(now);
    }
    let (number, unit) = ago.strip_prefix('-')?.split_at_checked(ago.len().checked_sub(2)?)?;
    let units = [("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
    let (_, seconds) = units.into_iter().find(|(name, _)| *name == unit)?;
    let seconds = i64::from(number.parse::<u32>().ok()?) * seconds;
    now.checked_sub(SignedDuration::from_secs(seconds)).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_in_each_form() {
        let now = "2026-03-02T12:00:00Z".parse().unwrap();
        for (given, meant) in [
            ("now", Some("2026-03-02T12:00:00Z")),
            ("now-90m", Some("2026-03-02T10:30:00Z")),
            ("now-1w", Some("2026-02-23T12:00:00Z")),
            ("2026-03-01", Some("2026-03-01T00:00:00Z")),
            ("2026-03-01T14:00:00+01:00", Some("2026-03-01T13:00:00Z")),
            ("1772323200000", Some("2026-03-01T00:00:00Z")),
            ("1772323200", Some("2026-03-01T00:00:00Z")),
            ("2026", None),
            ("now-", None),
            ("now-1é", None),
            ("now-4000000000w", None),
            ("yesterday", None),
        ] {
            assert_eq!(instant(given, now).map(|it| it.to_string()).as_deref(), meant, "{given}");
        }
    }
}
