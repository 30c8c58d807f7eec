//! Prometheus's text format, version 0.0.4. Its client libraries keep the values in memory, and
//! ours are in the database.

use std::fmt::Display;

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

#[derive(Default)]
pub struct Exposition {
    pub text: String,
    family: &'static str,
}

impl Exposition {
    /// Starts a metric. Its samples follow.
    pub fn family(&mut self, kind: &str, name: &'static str, help: &str) -> &mut Self {
        self.text += &format!("# HELP reflex_{name} {help}\n# TYPE reflex_{name} {kind}\n");
        self.family = name;
        self
    }

    pub fn gauge(&mut self, name: &'static str, help: &str, value: impl Display) {
        self.family("gauge", name, help).sample(&[], value);
    }

    pub fn sample(&mut self, labels: &[(&str, &str)], value: impl Display) {
        self.part("", labels, value);
    }

    /// One of a histogram's series.
    pub fn part(&mut self, suffix: &str, labels: &[(&str, &str)], value: impl Display) {
        let pair = |(name, value): &(&str, &str)| {
            let value = value.replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
            format!("{name}=\"{value}\"")
        };
        let labels = match labels {
            [] => String::new(),
            _ => format!("{{{}}}", Vec::from_iter(labels.iter().map(pair)).join(",")),
        };
        self.text += &format!("reflex_{}{suffix}{labels} {value}\n", self.family);
    }
}
