//! The demo's repository, made from files that the binary carries. Each visitor has a copy.

use std::fs;
use std::path::Path;

use anyhow::Result;
use reflex_git::Git;

macro_rules! layer {
    ($layer:literal: $($path:literal),*) => {
        &[$(($path, include_bytes!(concat!("../../../../../demo/", $layer, "/", $path)))),*]
    };
}

struct Commit {
    /// The folder of `demo/` that holds its files, and its tag.
    name: &'static str,
    author: &'static str,
    message: &'static str,
    files: &'static [(&'static str, &'static [u8])],
}

const HISTORY: [Commit; 3] = [
    Commit {
        name: "base",
        author: "Developer",
        message: "Add prices, stock and checkout",
        files: layer!("base": ".gitignore", "README.md", "pyproject.toml", "requirements.txt",
            "shop/__init__.py", "shop/orders.py", "shop/pricing.py", "shop/stock.py",
            "tests/conftest.py", "tests/test_orders.py", "tests/test_pricing.py",
            "tests/test_stock.py"),
    },
    Commit {
        name: "agent",
        author: "Coding agent",
        message: "Add refunds",
        files: layer!("agent": "shop/refunds.py", "tests/test_refunds.py"),
    },
    Commit {
        name: "accepted",
        author: "Developer",
        message: "Log with structlog and test with pytest",
        files: layer!("accepted": "shop/refunds.py", "tests/test_refunds.py"),
    },
];

/// Makes a bare repository at `dir`, wholly or not at all.
pub fn create(dir: &Path) -> Result<()> {
    let parent = dir.parent().expect("it is inside the runner's folder");
    fs::create_dir_all(parent)?;
    let draft = tempfile::tempdir_in(parent)?;
    let mut stream = Vec::new();
    for Commit { name, author, message, files } in HISTORY {
        let who = format!("{author} <demo@example.com> now");
        let size = message.len();
        stream.extend(
            format!("commit refs/heads/main\ncommitter {who}\ndata {size}\n{message}\n").bytes(),
        );
        for (path, content) in files {
            stream.extend(format!("M 100644 inline {path}\ndata {}\n", content.len()).bytes());
            stream.extend(*content);
        }
        stream.extend(format!("\nreset refs/tags/{name}\nfrom refs/heads/main\n\n").bytes());
    }
    let git = |name| Git::new(draft.path(), name);
    git("init").args(["--quiet", "--bare", "--template=", "--initial-branch=main"]).bytes()?;
    git("fast-import").args(["--quiet", "--date-format=now"]).input(stream).bytes()?;
    match fs::rename(draft.path(), dir) {
        // Another job of the same visitor was quicker.
        Err(_) if dir.exists() => Ok(()),
        moved => Ok(moved?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_of_the_demo_is_carried() {
        for Commit { name, files, .. } in HISTORY {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../demo").join(name);
            let tracked = Git::new(&folder, "ls-files").arg("-z").fields().unwrap();
            assert_eq!(tracked, files.iter().map(|file| file.0).collect::<Vec<_>>());
        }
    }
}
