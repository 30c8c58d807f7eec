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
    // The library would also end a line at a lone `\r`, and git does not.
    let [old, new] =
        [before, after].map(|side| Vec::from_iter(side.unwrap_or("").split_inclusive('\n')));
    let diff = TextDiff::configure().timeout(PATIENCE).diff_slices(&old, &new);
    let mut patch = format!("--- {}\n+++ {}\n", name(before, "a"), name(after, "b"));
    for hunk in diff.unified_diff().iter_hunks() {
        patch += &format!("{}\n", hunk.header());
        for change in hunk.iter_changes() {
            patch += &format!("{}{}", change.tag(), change.value());
            if !patch.ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    FileDiff { path: path.to_owned(), patch }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lines_end_where_git_ends_them() {
        let diff = super::unified_diff("a", Some("same\nold\rline\n"), Some("same\nnew\r"));
        assert_eq!(
            diff.patch,
            "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n same\n-old\rline\n+new\r\n\\ No newline at end of file\n"
        );
    }
}
