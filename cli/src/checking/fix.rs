//! `reflex check --fix`.

use anyhow::Result;
use reflex_rules::{Checker, Report, Scan};

/// Each pass repairs the outermost of nested violations. Two rules could undo each other for ever.
const MAX_PASSES: usize = 10;

/// Repairs what it can, updates `report`, and returns the number of repairs.
pub fn apply(scan: &Scan, checker: &Checker, report: &mut Report) -> Result<usize> {
    let mut total = 0;
    for _ in 0..MAX_PASSES {
        match scan.fix(checker, report)? {
            0 => break,
            repaired => total += repaired,
        }
        *report = scan.run(checker)?;
    }
    Ok(total)
}
