//! Why an edit teaches nothing.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use super::{Candidate, MAX_LEARNED_FILE_BYTES, Skipped};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("it adds code, so there is no mistake to recognize")]
    NewCode,
    #[error("it changes what the code does, not how it is written")]
    Logic,
    #[error("it changes a value or a wording")]
    Value,
    #[error("it changes which variable is used, or its name")]
    Variable,
    #[error("the old code has no name or shape by which to recognize it")]
    NothingToRecognize,
    #[error("the accepted version has the same code")]
    SameAsAccepted,
    #[error("it looks like a one-off; say the convention in words if it is one")]
    OneOff,
    #[error("the whole file was added or removed")]
    WholeFile,
    #[error("the file is larger than {} MiB", MAX_LEARNED_FILE_BYTES >> 20)]
    TooLarge,
}

/// The first refusal at each line.
#[derive(Default)]
pub struct Refused(BTreeMap<(String, u32), Refusal>);

impl Refused {
    pub fn add(&mut self, path: &str, line: u32, why: Refusal) {
        self.0.entry((path.to_owned(), line)).or_insert(why);
    }

    pub fn count_in(&self, path: &str) -> usize {
        self.count_at(path, 0..=u32::MAX)
    }

    pub fn count_at(&self, path: &str, lines: RangeInclusive<u32>) -> usize {
        self.0.range((path.to_owned(), *lines.start())..=(path.to_owned(), *lines.end())).count()
    }

    /// The refusals at lines from which nothing else was learned.
    pub fn outside(self, candidates: &[Candidate]) -> Vec<Skipped> {
        let sites = candidates.iter().flat_map(|candidate| &candidate.sites);
        let taught: HashSet<_> =
            sites.flat_map(|site| site.before.clone().map(|line| (&*site.path, line))).collect();
        let untaught =
            self.0.into_iter().filter(|((path, line), _)| !taught.contains(&(path, *line)));
        untaught
            .map(|((path, line), why)| Skipped { path, line, reason: why.to_string() })
            .collect()
    }
}
