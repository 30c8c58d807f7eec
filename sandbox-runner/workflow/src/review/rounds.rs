//! What earlier rounds found. A finding is known by its lines, wherever a push or a rebase has
//! moved them.

use reflex_schema::{EarlierFinding, FindingVerdict, Review, ReviewFinding};

use super::locate::{Locator, lines_of, squeezed};

#[derive(Default)]
pub(super) struct Rounds(Vec<Tracked>);

struct Tracked {
    earlier: EarlierFinding,
    /// Whether its lines are still there.
    is_intact: bool,
    /// Whether nothing has been added to them either.
    is_same: bool,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Open,
    /// The lead calls it fixed although its lines are the same, so a verifier must agree.
    Doubted,
    Fixed,
    /// Nothing has changed since, or this round has found it again.
    Stands,
}

impl Rounds {
    pub fn follow(earlier: &[EarlierFinding], commit: &str, locator: Locator) -> Self {
        let track = |earlier: &EarlierFinding| {
            let mut earlier = earlier.clone();
            let finding = &mut earlier.finding;
            let was_in_diff = finding.anchor.is_some();
            let quote = finding.quote.clone();
            let is_intact = locator.follow(finding);
            let is_same = is_intact && squeezed(&finding.quote) == squeezed(&quote);
            // It was never about what was added, and a later round must not think so.
            if !is_same && finding.rule.is_none() {
                finding.quote = quote;
            }
            // A file that is gone may have moved, faults and all, so that is for the lead to say.
            let is_undone = was_in_diff
                && locator.change.file(&finding.path).is_none()
                && (locator.change.files.is_empty() || !locator.is_gone(&finding.path));
            let fate = match finding.rule {
                _ if earlier.commit == commit => Fate::Stands,
                None if is_undone => Fate::Fixed,
                _ => Fate::Open,
            };
            Tracked { earlier, is_intact, is_same, fate }
        };
        Self(earlier.iter().map(track).collect())
    }

    pub fn of_models(&self) -> impl Iterator<Item = &EarlierFinding> {
        self.0.iter().map(|it| &it.earlier).filter(|it| it.finding.rule.is_none())
    }

    /// A rule's finding is settled by the rule, and no model has a say.
    pub fn hear_fixed(&mut self, ids: &[String]) {
        for it in self.0.iter_mut().filter(|it| it.fate == Fate::Open && !it.earlier.dismissed) {
            if it.earlier.finding.rule.is_none() && ids.contains(&it.earlier.finding.id) {
                it.fate = if it.is_intact { Fate::Doubted } else { Fate::Fixed };
            }
        }
    }

    /// Pairs each breach with an earlier one of its rule. If the rules have all run, an earlier
    /// breach that is left over has been fixed.
    pub fn hear_rules(&mut self, breaches: &mut [ReviewFinding], is_whole: bool) {
        let mut unpaired: Vec<_> =
            self.0.iter_mut().filter(|it| it.earlier.finding.rule.is_some()).collect();
        // Those on the same line first. A line that was edited may still break the rule, but a
        // dismissal does not pass to another line.
        for is_exact in [true, false] {
            for breach in breaches.iter_mut().filter(|it| it.stands()) {
                let is_it = |it: &&mut Tracked| {
                    let old = &it.earlier.finding;
                    (&old.rule, &old.path) == (&breach.rule, &breach.path)
                        && if is_exact {
                            old.line == breach.line
                        } else {
                            (!it.is_intact && !it.earlier.dismissed) || old.quote == breach.quote
                        }
                };
                if let Some(position) = unpaired.iter().position(is_it) {
                    let twin = unpaired.remove(position);
                    twin.earlier.finding.line = breach.line;
                    (breach.verdict, breach.reason) = (FindingVerdict::Repeated, twin.repeat());
                }
            }
        }
        unpaired.into_iter().filter(|_| is_whole).for_each(|it| it.fate = Fate::Fixed);
    }

    /// Lines that have had their comment get no second one, unless they were edited or the new
    /// finding is more severe. Then a verifier decides.
    pub fn mark_repeats(&mut self, findings: &mut [ReviewFinding]) {
        for finding in findings.iter_mut().filter(|it| it.verdict == FindingVerdict::Unchallenged) {
            let covers = |it: &&mut Tracked| {
                let old = &it.earlier.finding;
                let is_within = lines_of(old)
                    .zip(lines_of(finding))
                    .is_some_and(|(old, new)| old.contains(new.start()) && old.contains(new.end()));
                is_within
                    && it.is_same
                    && old.severity <= finding.severity
                    && old.rule.is_none()
                    && (&old.path, old.removed) == (&finding.path, finding.removed)
            };
            if let Some(twin) = self.0.iter_mut().find(covers) {
                (finding.verdict, finding.reason) = (FindingVerdict::Repeated, twin.repeat());
            }
        }
    }

    pub fn doubted(&self) -> Vec<ReviewFinding> {
        let doubted = self.0.iter().filter(|it| it.fate == Fate::Doubted);
        doubted.map(|it| it.earlier.finding.clone()).collect()
    }

    pub fn close(&mut self, id: &str) {
        if let Some(it) = self.with_id(id).filter(|it| it.fate == Fate::Doubted) {
            it.fate = Fate::Fixed;
        }
    }

    /// Notes that this round has found it again, and gives the words for that.
    pub fn repeat(&mut self, id: &str) -> Option<String> {
        self.with_id(id).map(Tracked::repeat)
    }

    pub fn report(self, review: &mut Review) {
        for Tracked { earlier, fate, .. } in self.0.into_iter().filter(|it| !it.earlier.dismissed) {
            let list = if fate == Fate::Fixed { &mut review.fixed } else { &mut review.open };
            list.push(earlier.finding);
        }
    }

    fn with_id(&mut self, id: &str) -> Option<&mut Tracked> {
        self.0.iter_mut().find(|it| it.earlier.finding.id == id)
    }
}

impl Tracked {
    fn repeat(&mut self) -> String {
        self.fate = Fate::Stands;
        let fate = if self.earlier.dismissed { "it was dismissed" } else { "it is still open" };
        format!("An earlier round found this, and {fate}")
    }
}
