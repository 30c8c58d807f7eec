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
use super::draft::Draft;
use super::{Correction, Refusal, Refused};

/// The evidence that a lesson needs.
const ENOUGH: i32 = Strength::Plain as i32;
/// With more unexplained edits than this for each of its sites, a lesson is part of a rewrite.
const CROWD: usize = 3;

pub(super) fn lessons<'t>(correction: &'t Correction<'t>, refused: &mut Refused) -> Vec<Draft<'t>> {
    let (instances, mut unexplained) = instances(correction, refused);
    let search = Search::new(correction, &instances);
    let mut trials = search.trials();
    trials.sort_by_key(|trial| (Reverse(trial.covered.len()), trial.instance));

    let evidence: Vec<_> = trials.iter().map(|trial| search.evidence(trial)).collect();
    let credible = trials.iter().zip(&evidence).filter(|(_, evidence)| **evidence >= ENOUGH);
    let explained: BTreeSet<_> = credible.flat_map(|(trial, _)| &trial.covered).collect();
    for (index, instance) in instances.iter().enumerate() {
        unexplained[instance.file] += usize::from(!explained.contains(&index));
    }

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
        let (others, sites) = (unexplained[instances[trial.instance].file], trial.covered.len());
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

/// The edits that may be instances of a convention, and how many others each file has.
fn instances<'t>(
    correction: &'t Correction<'t>,
    refused: &mut Refused,
) -> (Vec<Instance<'t>>, Vec<usize>) {
    let (mut instances, mut others) = (Vec::new(), vec![0; correction.files.len()]);
    for (file, changed) in correction.files.iter().enumerate() {
        for edit in
            changed.edits.iter().filter(|edit| !edit.is_of_imports() && !edit.is_of_closing_tag())
        {
            let weighed = Rewrite::of(changed.path, edit)
                .and_then(|rewrite| Ok((evidence::strength(&rewrite)?, rewrite)));
            match weighed {
                Ok((strength, rewrite)) => instances.push(Instance { rewrite, strength, file }),
                Err(why) => {
                    others[file] += usize::from(!edit.is_set_up());
                    refused.add(changed.path, *edit.lines_before().start(), why);
                }
            }
        }
    }
    (instances, others)
}
