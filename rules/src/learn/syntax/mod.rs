//! Lessons of forbidden syntax: each edit is generalized, and tried against the corrected code.

mod evidence;
mod fix;
mod lists;
mod particulars;
mod pattern;
mod qualifiers;
mod rewrite;
mod template;
mod wording;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use reflex_schema::{Check, SyntaxCheck};

use self::evidence::{Change, Strength};
use self::rewrite::Rewrite;
use self::template::{Arguments, Generality, Receiver, Template};
use super::code::{Binding, Node};
use super::draft::Draft;
use super::matching::Matcher;
use super::wording::split_words;
use super::{Correction, Refusal, Refused};

/// Each distinct shape of edit is run over the changed files, so their number is bounded.
const MAX_SHAPES: usize = 200;
/// The evidence that a lesson needs.
const ENOUGH: i32 = Strength::Plain as i32;

struct Instance<'t> {
    rewrite: Rewrite<'t>,
    strength: Strength,
    file: usize,
}

/// A template, with what it does on the two versions.
struct Trial {
    instance: usize,
    generality: Generality,
    check: SyntaxCheck,
    /// The instances that it catches.
    covered: Vec<usize>,
    /// Its matches in the accepted version.
    left_alone: usize,
}

pub(super) fn lessons<'t>(correction: &'t Correction<'t>, refused: &mut Refused) -> Vec<Draft<'t>> {
    let mut instances = Vec::new();
    let mut other_edits = vec![0; correction.files.len()];
    for (file, changed) in correction.files.iter().enumerate() {
        for edit in
            changed.edits.iter().filter(|edit| !edit.is_of_imports() && !edit.is_of_closing_tag())
        {
            let weighed = Rewrite::of(changed.path, edit)
                .and_then(|rewrite| Ok((evidence::strength(&rewrite)?, rewrite)));
            match weighed {
                Ok((strength, rewrite)) => instances.push(Instance { rewrite, strength, file }),
                Err(why) => {
                    let is_set_up = edit.before.is_empty() && edit.parents.0.parent().is_none();
                    other_edits[file] += usize::from(!is_set_up);
                    refused.add(changed.path, *edit.lines_before().start(), why);
                }
            }
        }
    }
    let search = Search::new(correction, &instances);
    let mut trials: Vec<_> = search
        .shapes()
        .into_iter()
        .filter_map(|(count, first)| search.best_trial(first, count > 1))
        .collect();
    trials.sort_by_key(|trial| (Reverse(trial.covered.len()), trial.instance));

    let mut verdicts = vec![Some(Refusal::SameAsAccepted); instances.len()];
    let explained: BTreeSet<_> = trials
        .iter()
        .filter(|trial| search.evidence(trial) >= ENOUGH)
        .flat_map(|trial| &trial.covered)
        .collect();
    for (_, instance) in
        instances.iter().enumerate().filter(|(index, _)| !explained.contains(index))
    {
        other_edits[instance.file] += 1;
    }
    let mut drafts = Vec::new();
    let rewrites: Vec<_> = instances.iter().map(|instance| &instance.rewrite).collect();
    for (ban, covered) in qualifiers::bans(correction, &rewrites) {
        if covered.iter().any(|index| explained.contains(index)) {
            drafts.push(ban);
            covered.into_iter().for_each(|index| verdicts[index] = None);
        }
    }
    let mut accepted = Vec::new();
    for trial in &trials {
        let fresh: Vec<_> =
            trial.covered.iter().copied().filter(|&index| verdicts[index].is_some()).collect();
        if fresh.is_empty() {
            continue;
        }
        let others = other_edits[instances[trial.instance].file];
        let sites = trial.covered.len();
        let distraction = i32::from(others >= sites) + i32::from(others > 3 * sites);
        let verdict = match search.evidence(trial) - distraction {
            ENOUGH.. => None,
            _ if trial.left_alone > 0 => Some(Refusal::SameAsAccepted),
            _ => Some(Refusal::OneOff),
        };
        accepted.extend(verdict.is_none().then_some(trial));
        fresh.into_iter().for_each(|index| verdicts[index] = verdict);
    }
    let stands_alone =
        |trial: &&&Trial| !accepted.iter().any(|outer| search.is_part_of(trial, outer));
    drafts.extend(accepted.iter().filter(stands_alone).map(|trial| search.draft(trial)));
    for (Instance { rewrite, .. }, verdict) in instances.iter().zip(verdicts) {
        if let Some(why) = verdict {
            refused.add(rewrite.path, *rewrite.site().before.start(), why);
        }
    }
    drafts
}

struct Search<'a, 't> {
    correction: &'t Correction<'t>,
    instances: &'a [Instance<'t>],
    /// The instances, by file and by where they start and end.
    by_place: HashMap<(usize, usize, usize), Vec<usize>>,
}

impl<'a, 't> Search<'a, 't> {
    fn new(correction: &'t Correction<'t>, instances: &'a [Instance<'t>]) -> Self {
        let mut by_place = HashMap::<_, Vec<_>>::new();
        for (index, instance) in instances.iter().enumerate() {
            let range = instance.rewrite.root().range();
            by_place.entry((instance.file, range.start, range.end)).or_default().push(index);
        }
        Self { correction, instances, by_place }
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
        shapes.truncate(MAX_SHAPES);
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
        let (mut covered, mut left_alone) = (Vec::new(), 0);
        for (file, changed) in self.correction.files.iter().enumerate() {
            let find = |code: &super::code::Code| {
                let may_match = template.anchor_names().all(|name| code.mentions(name.text()));
                if may_match { matcher.find(code) } else { Vec::new() }
            };
            let at = |found: super::matching::Match| {
                self.by_place.get(&(file, found.range.start, found.range.end))
            };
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
            left_alone += remaining.len();
        }
        covered.contains(&instance).then_some(Trial {
            instance,
            generality,
            check,
            covered,
            left_alone,
        })
    }

    fn evidence(&self, trial: &Trial) -> i32 {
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
        *strength as i32 + repetition + words - tolerance
    }

    /// Whether `inner` only repeats a piece of what `outer` spells out.
    fn is_part_of(&self, inner: &Trial, outer: &Trial) -> bool {
        let [part, whole] = [inner, outer].map(|trial| &self.instances[trial.instance].rewrite);
        inner.instance != outer.instance
            && inner.covered.len() <= outer.covered.len()
            && whole.root() != part.root()
            && whole.root().contains(part.root())
            && !Template::new(whole, outer.generality).is_in_hole(part.root())
    }

    fn draft(&self, trial: &Trial) -> Draft<'t> {
        let template = Template::new(&self.instances[trial.instance].rewrite, trial.generality);
        let rewrites: Vec<_> =
            trial.covered.iter().map(|&index| &self.instances[index].rewrite).collect();
        let check = if template.rewrite.root().is_definition() {
            template.focused(trial.check.clone())
        } else {
            fix::with_fix(&template, &rewrites).unwrap_or_else(|| trial.check.clone())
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

/// The templates worth trying, the likeliest first.
fn lattice(rewrite: &Rewrite, is_repeated: bool) -> Vec<Generality> {
    let root = rewrite.root();
    let template = Template::new(rewrite, Generality::default());
    let receiver = root.target().map(|(receiver, _)| receiver);
    let is_open = receiver.is_some_and(|receiver| template.replaced.contains_key(&receiver.id));
    // A lone word such as `get` or `start` is a member of a great many unrelated things.
    let word_count: usize = template
        .anchors
        .iter()
        .map(|anchor| {
            split_words(anchor.text()).count() + usize::from(anchor.text().starts_with('_'))
        })
        .sum();
    let is_vague = is_open && word_count < 2 && !template.repeats_a_hole;
    // A call that comes before the same mistake every time is part of it.
    let is_local = receiver.is_some_and(|own| {
        own.is_call() && !is_repeated || own.is_name() && own.binding() == Binding::Local
    });
    let receivers: &[Receiver] = match (is_vague, is_local, root.is_call()) {
        (true, false, _) => &[Receiver::Named, Receiver::Any],
        (true, true, false) => &[Receiver::Plain, Receiver::Any, Receiver::Named],
        _ => &[Receiver::Any, Receiver::Plain, Receiver::Named],
    };
    let change = Change::of(rewrite);
    let names_a_number = matches!(change.removed[..], [number] if number.is_number() && number.text().len() > 1)
        && root.is_call()
        && change.added.iter().any(|atom| atom.is_name());
    let mut points = Vec::new();
    for &receiver in receivers {
        for arguments in [Arguments::Any, Arguments::Counted, Arguments::Literal] {
            let point = Generality { receiver, arguments, ..Generality::default() };
            points.extend(names_a_number.then_some(Generality { any_number: true, ..point }));
            points.push(point);
        }
    }
    let changes_an_argument =
        is_open && root.arguments().is_some_and(|list| list.contains(rewrite.edit.parents.0));
    if changes_an_argument && !change.removed.is_empty() {
        // With the method gone, something else must tell the call from all others.
        let has_other_anchor = template.anchors.len() > 1 && !names_a_number;
        let receiver = if has_other_anchor { Receiver::Any } else { Receiver::Named };
        points.push(Generality {
            receiver,
            any_method: true,
            any_number: names_a_number,
            ..Generality::default()
        });
    }
    points
}
