//! Go and the modules that it has downloaded.

use std::path::Path;

use super::{Toolchains, dirs_with, programs};

pub fn add(found: &mut Toolchains, files: &[&Path]) {
    if dirs_with(files, &["go.mod"]).is_empty() {
        return;
    }
    let go = which::which_global("go").ok();
    let answer = go.and_then(|go| programs::ask(&go, &["env", "GOROOT", "GOMODCACHE"]));
    let Some([root, modules]) = answer.as_deref() else { return };
    found.show(root);
    found.bins.push(("".into(), root.join("bin")));
    found.watched.insert(root.join("bin/go"));
    found.set("GOROOT", root);
    if found.borrows {
        found.show(modules);
        found.set("GOMODCACHE", modules);
        found.set("GOPROXY", "off");
    }
}
