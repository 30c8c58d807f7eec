//! `reflex stats`.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::Result;
use console::style;
use reflex_git::Repo;
use reflex_rules::catches::{self, Tally};
use reflex_rules::memory::Memory;
use reflex_workflow::count;

#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object with each rule's counts
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self, repo: &Repo, out: &mut dyn Write) -> Result<()> {
        let mut tallies = catches::tallies(repo)?;
        for rule in Memory::in_work_tree(repo.root())?.rules() {
            if rule.retired.is_none() && !rule.checks.is_empty() {
                tallies.entry(rule.id.clone()).or_default();
            }
        }
        if self.json {
            return Ok(writeln!(out, "{}", serde_json::to_string(&tallies)?)?);
        }
        let mut rows = Vec::from_iter(tallies);
        rows.sort_by_key(|(_, tally)| Reverse((tally.fixed, tally.open)));
        if !rows.is_empty() {
            writeln!(out, "{}", style("fixed  open  suppressed  rule").bold())?;
        }
        for (rule, Tally { fixed, open, suppressed }) in &rows {
            writeln!(out, "{fixed:>5}  {open:>4}  {suppressed:>10}  {rule}")?;
        }
        let prevented = rows.iter().map(|(_, tally)| tally.fixed as usize).sum();
        Ok(writeln!(
            out,
            "{} prevented in this clone: caught by a rule, then fixed.",
            count(prevented, "mistake")
        )?)
    }
}
