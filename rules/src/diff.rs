use std::time::Duration;

use reflex_schema::FileDiff;
use similar::TextDiff;

/// Past this, a diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

/// The diff of one file. A side on which the file does not exist is `None`.
pub fn unified_diff(path: &str, before: Option<&str>, after: Option<&str>) -> FileDiff {
    let name = |side: Option<&str>, prefix| match side {
        Some(_) => format!("{prefix}/{path}"),
        None => "/dev/null".to_owned(),
    };
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(before.unwrap_or_default(), after.unwrap_or_default());
    let patch =
        format!("--- {}\n+++ {}\n{}", name(before, "a"), name(after, "b"), diff.unified_diff());
    FileDiff { path: path.to_owned(), patch }
}
