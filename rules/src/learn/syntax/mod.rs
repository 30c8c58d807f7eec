//! Lessons of forbidden syntax: each edit is generalized, and tried against the corrected code.

mod evidence;
mod fix;
mod lattice;
mod lists;
mod particulars;
mod pattern;
mod qualifiers;
mod rewrite;
mod search;
mod surroundings;
mod template;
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

pub(super) fn lessons<'t>(correction: &'t Correction<'t>, refused: &mut Refused) -> Vec<Draft<'t>> {
    let (instances, mut unexplained) = instances(correction, refused);
    let search = Search::new(correction, &instances);
    let mut trials = search.trials();
    trials.sort_by_key(|trial| (Reverse(trial.covered.len()), trial.instance));

    let evidence: Vec<_> = trials.iter().map(|trial| search.evidence(trial)).collect();
    let credible = trials.iter().zip(&evidence).filter(|(_, evidence)| **evidence >= ENOUGH);
    let explained: BTreeSet<_> = credible.flat_map(|(trial, _)| &trial.covered).collect();
    for (index, instance) in instances.iter().enumerate() {
        let place = (instance.file, instance.rewrite.edit.parents.0.id);
        unexplained.extend((!explained.contains(&index)).then_some(place));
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
        // What changed within a replaced definition, such as its methods' `self`, went with it.
        let (root, sites) = (rewrite.root(), trial.covered.len());
        let own = if root.is_definition() { unexplained_in(*file, root) } else { 0 };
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
    refused: &mut Refused,
) -> (Vec<Instance<'t>>, Vec<Place>) {
    let (mut instances, mut others) = (Vec::new(), Vec::new());
    for (file, changed) in correction.files.iter().enumerate() {
        let is_own = |edit: &&Edit| !edit.is_of_imports() && !edit.is_of_closing_tag();
        for edit in changed.edits.iter().filter(is_own) {
            let weighed = Rewrite::of(changed.path, edit)
                .and_then(|rewrite| Ok((evidence::strength(&rewrite)?, rewrite)));
            match weighed {
                Ok((strength, rewrite)) => instances.push(Instance { rewrite, strength, file }),
                Err(why) => {
                    others.extend((!edit.is_set_up()).then_some((file, edit.parents.0.id)));
                    refused.add(changed.path, *edit.lines_before().start(), why);
                }
            }
        }
    }
    (instances, others)
}
