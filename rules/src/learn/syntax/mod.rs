//! Lessons of forbidden syntax: each edit is generalized, and tried against the corrected code.

mod blocks;
mod evidence;
mod fix;
mod lattice;
mod lists;
mod macros;
mod particulars;
mod passages;
mod pattern;
mod qualifiers;
mod receivers;
mod rewrite;
mod search;
mod spellings;
mod surroundings;
mod template;
mod variables;
mod wording;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use self::evidence::Strength;
use self::rewrite::Rewrite;
use self::search::{Instance, Search, Trial};
use super::code::Node;
use super::diff::Edit;
use super::draft::Draft;
use super::{Correction, Refusal, Refused};

/// The evidence that a lesson needs.
const ENOUGH: i32 = Strength::Plain as i32;
/// With more unexplained edits than this for each of its sites, a lesson is part of a rewrite.
const CROWD: usize = 3;

/// A file, and the node in its old version that holds an edit.
type Place = (usize, usize);

/// `taken` are the edits that taught something else, by the position of their file and their own.
pub(super) fn lessons<'t>(
    correction: &'t Correction<'t>,
    taken: &BTreeSet<(usize, usize)>,
    refused: &mut Refused,
) -> Vec<Draft<'t>> {
    let (instances, mut unexplained) = instances(correction, taken, refused);
    let search = Search::new(correction, &instances);
    let mut trials = search.trials();
    trials.sort_by_key(|trial| (Reverse(trial.covered.len()), trial.instance));

    let evidence: Vec<_> = trials.iter().map(|trial| search.evidence(trial)).collect();
    let credible = trials.iter().zip(&evidence).filter(|(_, evidence)| **evidence >= ENOUGH);
    let explained: BTreeSet<_> = credible.flat_map(|(trial, _)| &trial.covered).collect();
    for (index, instance) in instances.iter().enumerate() {
        let place = (instance.file, instance.rewrite.edit.parents.0.id);
        let is_aside = explained.contains(&index) || instance.rewrite.edit.is_set_up();
        unexplained.extend((!is_aside).then_some(place));
    }
    unexplained.sort_unstable();
    let unexplained_in = |file: usize, node: Node| {
        let before = |id| unexplained.partition_point(|place| *place < (file, id));
        before(node.id + node.size()) - before(node.id)
    };

    let mut verdicts = vec![Some(Refusal::SameAsAccepted); instances.len()];
    let mut drafts = Vec::new();
    let rewrites: Vec<_> = instances.iter().map(|instance| &instance.rewrite).collect();
    for (ban, covered) in qualifiers::bans(correction, &rewrites) {
        if covered.iter().any(|index| explained.contains(index)) {
            drafts.push(ban);
            covered.into_iter().for_each(|index| verdicts[index] = None);
        }
    }
    let mut accepted = Vec::new();
    for (trial, evidence) in trials.iter().zip(evidence) {
        let Instance { rewrite, file, .. } = &instances[trial.instance];
        // What changed within a replaced definition or operation went with it.
        let (root, sites) = (rewrite.root(), trial.covered.len());
        let own = if root.is_definition() || root.child("operator").is_some() {
            unexplained_in(*file, root)
        } else {
            0
        };
        let others = unexplained_in(*file, root.code.root()) - own;
        let distraction = i32::from(others >= sites) + i32::from(others > CROWD * sites);
        let verdict = match evidence - distraction {
            ENOUGH.. => None,
            _ if trial.left_alone > 0 => Some(Refusal::SameAsAccepted),
            _ => Some(Refusal::OneOff),
        };
        let mut is_fresh = false;
        for &index in &trial.covered {
            is_fresh |= verdicts[index].is_some();
            verdicts[index] = verdicts[index].and(verdict);
        }
        accepted.extend((is_fresh && verdict.is_none()).then_some(trial));
    }
    let is_part = |trial: &Trial| accepted.iter().any(|outer| search.is_part_of(trial, outer));
    drafts.extend(accepted.iter().filter(|trial| !is_part(trial)).map(|trial| search.draft(trial)));
    for (rewrite, verdict) in rewrites.iter().zip(verdicts) {
        if let Some(why) = verdict {
            refused.add(rewrite.path, *rewrite.site().before.start(), why);
        }
    }
    drafts
}

/// The edits that may be instances of a convention, and the places of the others.
fn instances<'t>(
    correction: &'t Correction<'t>,
    taken: &BTreeSet<(usize, usize)>,
    refused: &mut Refused,
) -> (Vec<Instance<'t>>, Vec<Place>) {
    let (mut instances, mut others) = (within_macros(correction), Vec::new());
    let in_macros: BTreeSet<_> = (instances.iter().map(|own| &own.rewrite))
        .flat_map(|rewrite| rewrite.root().lines().map(|line| (rewrite.path, line)))
        .collect();
    for (file, changed) in correction.files.iter().enumerate() {
        let is_own = |edit: &&Edit| {
            let is_read = edit.parents.0.kind() == "token_tree"
                && in_macros.contains(&(changed.path, *edit.lines_before().start()));
            !(is_read
                || edit.is_of_imports()
                || edit.is_of_closing_tag()
                || edit.follows_its_value()
                || edit.drops_a_result())
        };
        let edits = changed.edits.iter().enumerate();
        let free =
            edits.filter(|(index, _)| !taken.contains(&(file, *index))).map(|(_, edit)| edit);
        for edit in &passages::joined(free.filter(is_own)) {
            let weighed = Rewrite::of(changed.path, edit)
                .and_then(|rewrite| Ok((evidence::strength(&rewrite)?, rewrite)));
            let last = instances.last().filter(|last| last.file == file).map(|last| &last.rewrite);
            let served = last.filter(|last| edit.cleans_up_after(last.root()));
            let (is_aside, is_sequel) = (
                edit.is_set_up() || served.is_some(),
                served.is_some_and(|last| !last.after.is_empty()),
            );
            match weighed {
                Ok(_) if is_sequel => {}
                Ok((strength, rewrite)) => instances.push(Instance { rewrite, strength, file }),
                Err(why) => {
                    others.extend((!is_aside).then_some((file, edit.parents.0.id)));
                    refused.add(changed.path, *edit.lines_before().start(), why);
                }
            }
        }
    }
    (instances, others)
}

/// The instances that only show once the arguments of macros are read as code.
fn within_macros<'t>(correction: &'t Correction<'t>) -> Vec<Instance<'t>> {
    let mut instances = Vec::new();
    for (file, changed) in (correction.files.len()..).zip(&correction.opened) {
        let rewrites = changed.edits.iter().filter_map(|edit| Rewrite::of(changed.path, edit).ok());
        for rewrite in rewrites.filter(Rewrite::is_within_macro) {
            instances.extend(evidence::strength(&rewrite).map(|strength| Instance {
                rewrite,
                strength,
                file,
            }));
        }
    }
    instances
}
