//! Go and the modules that it has downloaded.

use std::path::Path;

use super::{Toolchains, dirs_with, programs};
use crate::CACHE_DIR;

pub fn add(found: &mut Toolchains, files: &[&Path]) {
    if dirs_with(files, &["go.mod"]).is_empty() {
        return;
    }
    let go = which::which_global("go").ok();
    let answer = go.and_then(|go| programs::ask(&go, &["env", "GOROOT", "GOMODCACHE"]));
    let Some([root, modules]) = answer.as_deref() else { return };
    found.show(root);
    found.show(modules);
    found.bins.push(("".into(), root.join("bin")));
    found.watched.insert(root.join("bin/go"));
    found.set("GOROOT", root);
    found.set("GOMODCACHE", modules);
    found.set("GOCACHE", format!("{CACHE_DIR}/go"));
    found.set("GOPROXY", "off");
}
