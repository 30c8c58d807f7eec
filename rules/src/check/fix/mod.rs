//! Applies rules' fixes. A fix that could break the file is left for a person.

mod grouping;
mod imports;
mod names;
pub(crate) mod variables;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use ast_grep_core::Language;
use ast_grep_language::SupportLang;
use reflex_schema::NeededName;

use self::names::{Binding, Bindings};
use super::source::{Source, line_break_of};
use super::syntax::{Node, Tree};
use super::{CheckId, Checker, Detail, Violation};

/// Finding the one bad fix among many takes a parse per halving. A file gets this many parses.
const MAX_TRIALS: usize = 64;

pub struct Fixed {
    pub text: String,
    /// How many violations it repairs.
    pub count: usize,
}

#[derive(Clone)]
struct Edit {
    range: Range<usize>,
    text: String,
}

#[derive(Clone)]
struct Fix {
    id: CheckId,
    edit: Edit,
    /// The pieces of the old code that the new code holds.
    carried: Vec<String>,
    /// Statements that the file needs for it.
    imports: Vec<String>,
}

impl Checker {
    pub fn can_fix(&self, violation: &Violation) -> bool {
        let check = self.check_of(violation);
        check.points_at_text() && check.syntax().is_some_and(|syntax| syntax.fix.is_some())
    }

    /// `text` with as many of `violations` repaired as is safe. Of nested ones it takes the outer.
    pub fn fix(&self, path: &str, text: &str, violations: &[Violation]) -> Option<Fixed> {
        let language = SupportLang::from_path(path)?;
        let source = Source::new(text);
        let wanted: HashSet<_> = violations.iter().map(|v| (v.id, v.range.clone())).collect();
        let mut proposed = Vec::new();
        let mut standing: HashMap<CheckId, usize> = HashMap::new();
        self.match_syntax(path, &source, Detail::Captures, |candidate, matched| {
            let (id, rule) = (candidate.entry.id, candidate.compiled);
            *standing.entry(id).or_default() += 1;
            if wanted.contains(&(id, source.saved_range(&matched.range())))
                && *matched.lang() == language
                && let Some(carried) =
                    variables::carried_over(self.syntax_check(id), matched.get_env())
                && let Some(fixer) = rule.fixer.first()
            {
                let edit = matched.make_edit(&rule.matcher, fixer);
                let range = edit.position..edit.position + edit.deleted_length;
                let text = String::from_utf8_lossy(&edit.inserted_text).into_owned();
                proposed.push(Fix { id, edit: Edit { range, text }, carried, imports: Vec::new() });
            }
        });
        proposed.sort_by_key(|fix| (fix.edit.range.start, usize::MAX - fix.edit.range.end));
        proposed.dedup_by(|later, earlier| later.edit.range.start < earlier.edit.range.end);
        if proposed.is_empty() {
            return None;
        }

        let tree = Tree::new(&source.text, language);
        let bindings = Bindings::of(&tree);
        proposed.retain_mut(|fix| self.supply_names(path, &bindings, fix).is_some());
        let trial = Trial {
            checker: self,
            path,
            source: &source,
            flaws: flaws(&tree),
            tree: &tree,
            bindings: &bindings,
            standing,
        };
        let accepted = trial.largest_safe_part(&proposed);
        if accepted.is_empty() {
            return None;
        }
        let line_break = line_break_of(text.as_bytes());
        let as_saved = |edit: Edit| Edit {
            range: source.saved_range(&edit.range),
            text: edit.text.replace('\n', line_break),
        };
        let edits: Vec<_> = trial.edits(&accepted).into_iter().map(as_saved).collect();
        let mut text = apply(text, &edits).0;
        if language == SupportLang::Go {
            let (tree, all) = (Tree::new(&text, language), 0..usize::MAX);
            let left = Bindings::of(&tree);
            let orphans = &bindings.names_used_in(&all) - &left.names_used_in(&all);
            text = apply(&text, &imports::go_removals(&tree, &orphans)).0;
        }
        Some(Fixed { text, count: accepted.len() })
    }

    /// Notes the imports that `fix` lacks. `None` if a name that it needs cannot be had.
    fn supply_names(&self, path: &str, bindings: &Bindings, fix: &mut Fix) -> Option<()> {
        for NeededName { name, import } in &self.syntax_check(fix.id).fix_needs {
            match (bindings.find(name, fix.edit.range.start), import) {
                (Some(_), None) => {}
                (Some(Binding::Import(found)), Some(import)) if imports::covers(found, import) => {}
                // Something else has the name.
                (Some(_), Some(_)) => return None,
                (None, _) if bindings.sealed_module_at(fix.edit.range.start).is_some() => {
                    return None;
                }
                (None, import) => {
                    let import = import.as_deref()?.trim();
                    let beside =
                        |example: &str| Path::new(example).parent() == Path::new(path).parent();
                    let mut examples = self.rule(fix.id).examples.good.iter();
                    if imports::is_relative(import)
                        && !examples.any(|example| beside(&example.path))
                    {
                        return None;
                    }
                    fix.imports.push(import.to_owned());
                }
            }
        }
        Some(())
    }
}

/// Tries sets of fixes on one file.
struct Trial<'a> {
    checker: &'a Checker,
    path: &'a str,
    source: &'a Source<'a>,
    tree: &'a Tree,
    bindings: &'a Bindings,
    flaws: usize,
    /// How often each check matches before any fix.
    standing: HashMap<CheckId, usize>,
}

impl Trial<'_> {
    fn largest_safe_part(&self, proposed: &[Fix]) -> Vec<Fix> {
        let mut accepted = Vec::new();
        let mut pending = vec![proposed];
        for _ in 0..MAX_TRIALS {
            let Some(part) = pending.pop().filter(|part| !part.is_empty()) else { break };
            let together = [&accepted, part].concat();
            if self.is_safe(&together) {
                accepted = together;
            } else if part.len() > 1 {
                let (first, second) = part.split_at(part.len() / 2);
                pending.extend([second, first]);
            }
        }
        accepted
    }

    /// The edits of `fixes` in order, after one that adds their imports.
    fn edits(&self, fixes: &[Fix]) -> Vec<Edit> {
        let mut seen = HashSet::new();
        let needed =
            fixes.iter().flat_map(|fix| &fix.imports).filter(|import| seen.insert(*import));
        let needed: Vec<_> = needed.map(String::as_str).collect();
        let first_use = fixes.iter().find(|fix| !fix.imports.is_empty());
        let import =
            first_use.map(|fix| imports::insertion(self.tree, &needed, fix.edit.range.start));
        let mut edits: Vec<_> =
            import.into_iter().chain(fixes.iter().map(|fix| fix.edit.clone())).collect();
        edits.sort_by_key(|edit| edit.range.start);
        edits
    }

    fn is_safe(&self, fixes: &[Fix]) -> bool {
        let edits = self.edits(fixes);
        if edits.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            return false;
        }
        let (text, written) = apply(&self.source.text, &edits);
        let tree = Tree::new(&text, *self.tree.lang());
        if flaws(&tree) > self.flaws {
            return false;
        }
        let bindings = Bindings::of(&tree);
        let names_are_bound = edits.iter().zip(&written).all(|(edit, range)| {
            bindings.binds_all_in(range, &self.bindings.names_used_in(&edit.range))
        });
        let keeps_grouping = fixes.iter().all(|fix| {
            let position =
                edits.partition_point(|edit| edit.range.start <= fix.edit.range.start) - 1;
            grouping::is_kept(&tree, &written[position], &fix.carried)
        });
        // A fix whose result breaks the same check would be applied without end.
        let mut remaining: HashMap<CheckId, usize> = HashMap::new();
        self.checker.match_syntax(
            self.path,
            &Source::new(&text),
            Detail::Places,
            |candidate, _| {
                *remaining.entry(candidate.entry.id).or_default() += 1;
            },
        );
        names_are_bound
            && keeps_grouping
            && fixes.iter().all(|fix| remaining.get(&fix.id) < self.standing.get(&fix.id))
    }
}

/// The edited text, and where each edit's text lies in it.
fn apply(text: &str, edits: &[Edit]) -> (String, Vec<Range<usize>>) {
    let (mut result, mut written, mut copied) = (String::new(), Vec::new(), 0);
    for edit in edits {
        result += &text[copied..edit.range.start];
        written.push(result.len()..result.len() + edit.text.len());
        result += &edit.text;
        copied = edit.range.end;
    }
    (result + &text[copied..], written)
}

/// How many places fail to parse. Python's grammar accepts an empty block; Python does not.
fn flaws(tree: &Tree) -> usize {
    let is_flaw = |node: &Node| {
        let empty_block =
            || node.kind() == "block" && node.named_children().all(|child| child.is_extra());
        node.is_error()
            || node.is_missing()
            || (*tree.lang() == SupportLang::Python && empty_block())
    };
    tree.root().dfs().filter(is_flaw).count()
}
