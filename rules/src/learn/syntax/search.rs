//! Tries templates on the two versions, and weighs what they explain.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use reflex_schema::{Check, SyntaxCheck};

use super::evidence::{Change, Strength};
use super::fix;
use super::lattice::lattice;
use super::rewrite::Rewrite;
use super::template::{Arguments, Generality, Receiver, Template};
use crate::learn::Correction;
use crate::learn::code::{Code, Node};
use crate::learn::draft::Draft;
use crate::learn::matching::{Match, Matcher};

/// Each distinct shape of edit is run over the changed files, so their number is bounded.
const MAX_SHAPES: usize = 200;

pub struct Instance<'t> {
    pub rewrite: Rewrite<'t>,
    pub strength: Strength,
    pub file: usize,
}

/// A template, with what it does on the two versions.
pub struct Trial {
    pub instance: usize,
    generality: Generality,
    check: SyntaxCheck,
    /// The instances that it catches.
    pub covered: Vec<usize>,
    /// Its matches in the accepted version.
    pub left_alone: usize,
}

pub struct Search<'a, 't> {
    correction: &'t Correction<'t>,
    instances: &'a [Instance<'t>],
    /// The instances, by file and by where they start and end.
    by_place: HashMap<(usize, usize, usize), Vec<usize>>,
}

impl<'a, 't> Search<'a, 't> {
    pub fn new(correction: &'t Correction<'t>, instances: &'a [Instance<'t>]) -> Self {
        let mut by_place = HashMap::<_, Vec<_>>::new();
        for (index, instance) in instances.iter().enumerate() {
            let range = instance.rewrite.root().range();
            by_place.entry((instance.file, range.start, range.end)).or_default().push(index);
        }
        Self { correction, instances, by_place }
    }

    /// The best template for each shape of edit that no earlier one settled.
    pub fn trials(&self) -> Vec<Trial> {
        let (mut trials, mut settled, mut tried) = (Vec::new(), BTreeSet::new(), 0);
        for (count, first) in self.shapes() {
            if settled.contains(&first) || tried == MAX_SHAPES {
                continue;
            }
            tried += 1;
            let Some(trial) = self.best_trial(first, count > 1) else { continue };
            let strength = self.instances[first].strength;
            let is_settled = |index: &&usize| {
                trial.left_alone == 0 && self.instances[**index].strength <= strength
            };
            settled.extend(trial.covered.iter().filter(is_settled).copied());
            trials.push(trial);
        }
        trials
    }

    /// How many instances each distinct template has, and the first; the most frequent first.
    fn shapes(&self) -> Vec<(usize, usize)> {
        let mut shapes = BTreeMap::new();
        for (index, Instance { rewrite, .. }) in self.instances.iter().enumerate() {
            let template = Template::new(
                rewrite,
                Generality {
                    receiver: Receiver::Named,
                    arguments: Arguments::Literal,
                    ..Generality::default()
                },
            );
            let language = rewrite.root().code.language.to_string();
            shapes.entry((language, template.key())).or_insert((0, index)).0 += 1;
        }
        let mut shapes: Vec<_> = shapes.into_values().collect();
        shapes.sort_by_key(|&(count, index)| {
            (Reverse(count), Reverse(self.instances[index].strength), index)
        });

        shapes
    }

    /// The template that spares the accepted code and explains the most; of those, the likeliest.
    fn best_trial(&self, instance: usize, is_repeated: bool) -> Option<Trial> {
        let rewrite = &self.instances[instance].rewrite;
        let mut seen = BTreeSet::new();
        let distinct = lattice(rewrite, is_repeated)
            .into_iter()
            .filter(|&point| seen.insert(Template::new(rewrite, point).key()));
        let trials = distinct.filter_map(|point| self.trial(instance, point));
        trials.min_by_key(|trial| (trial.left_alone > 0, Reverse(trial.covered.len())))
    }

    fn trial(&self, instance: usize, generality: Generality) -> Option<Trial> {
        let own = &self.instances[instance].rewrite;
        let template = Template::new(own, generality);
        let check = template.check();
        let matcher = Matcher::new(&check)?;
        let root = own.root();
        let anchor = template.anchor_names().filter(|name| root.contains(*name)).last();
        let find = |code: &Code| match anchor {
            Some(name) => {
                let depth = name.lineage().take_while(|&node| node != root).count();
                matcher.find_around(code, name.text(), depth + 1)
            }
            None => matcher.find(code),
        };
        let (mut covered, mut left_alone) = (Vec::new(), 0);
        for (file, changed) in
            self.correction.files.iter().chain(&self.correction.opened).enumerate()
        {
            let at = |found: Match| self.by_place.get(&(file, found.range.start, found.range.end));
            let here: Vec<_> =
                find(changed.before).into_iter().filter_map(at).flatten().copied().collect();
            let remaining: BTreeSet<_> =
                find(changed.after).into_iter().map(|found| found.line).collect();
            for &index in &here {
                let lines = self.instances[index].rewrite.site().after;
                let survives = !lines.is_empty() && remaining.range(lines).next().is_some();
                let other = &self.instances[index].rewrite;
                if own.after.is_empty() && !other.after.is_empty() {
                    // The same code was kept in another form elsewhere, so its removal is no lesson.
                    return None;
                }
                let is_alike = !generality.any_method || adds_the_same(own, other);
                if !survives && is_alike {
                    covered.push(index);
                }
            }
            left_alone += if file < self.correction.files.len() { remaining.len() } else { 0 };
        }
        covered.contains(&instance).then_some(Trial {
            instance,
            generality,
            check,
            covered,
            left_alone,
        })
    }

    pub fn evidence(&self, trial: &Trial) -> i32 {
        let Instance { rewrite, strength, .. } = &self.instances[trial.instance];
        let others = trial.covered.iter().map(|&index| &self.instances[index].rewrite);
        let places: BTreeSet<_> = others
            .filter(|other| adds_the_same(rewrite, other))
            .map(|other| (other.path, other.root().id))
            .collect();
        let repetition = i32::from(places.len() >= 2) + i32::from(places.len() >= 3);
        let change = Change::of(rewrite);
        let names = change.removed.iter().chain(&change.added).filter(|atom| !atom.is_variable());
        let is_named = self.correction.names(names.map(|atom| atom.text()));
        let words = i32::from(self.correction.states_convention) + 2 * i32::from(is_named);
        let tolerance =
            i32::from(trial.left_alone > 0) + i32::from(trial.left_alone > places.len());
        let narrowness = 2 * i32::from(Template::new(rewrite, trial.generality).is_particular());
        *strength as i32 + repetition + words - tolerance - narrowness
    }

    /// Whether `inner` only repeats a piece of what `outer` spells out.
    pub fn is_part_of(&self, inner: &Trial, outer: &Trial) -> bool {
        let [part, whole] = [inner, outer].map(|trial| &self.instances[trial.instance].rewrite);
        inner.instance != outer.instance
            && inner.covered.len() <= outer.covered.len()
            && whole.root() != part.root()
            && whole.root().contains(part.root())
            && !Template::new(whole, outer.generality).is_in_hole(part.root())
    }

    pub fn draft(&self, trial: &Trial) -> Draft<'t> {
        let template = Template::new(&self.instances[trial.instance].rewrite, trial.generality);
        let rewrites: Vec<_> =
            trial.covered.iter().map(|&index| &self.instances[index].rewrite).collect();
        let check = if template.rewrite.root().is_definition() {
            template.focused(trial.check.clone())
        } else {
            fix::with_fix(&template, &rewrites)
                .unwrap_or_else(|| template.focused_on_name(trial.check.clone()))
        };
        let mut draft = Draft::new(template.wording(), Check::ForbiddenSyntax(check));
        for rewrite in rewrites {
            draft.add_site(rewrite.site(), &rewrite.before, &rewrite.after);
        }
        draft
    }
}

/// Whether two rewrites bring in the same sort of code.
fn adds_the_same(one: &Rewrite, other: &Rewrite) -> bool {
    let first = |rewrite: &Rewrite| {
        let added = Change::of(rewrite).added.into_iter();
        let mut telling = added.filter(|atom| !atom.is_variable() && !atom.is_prose());
        telling.next().map(Node::hash)
    };
    first(one) == first(other)
}
