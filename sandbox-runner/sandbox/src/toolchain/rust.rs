//! Rust's toolchains and the crates that cargo has downloaded.

use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

use super::{Toolchains, children, dirs_with, user_dir};
use crate::mount::Mount;

pub fn add(found: &mut Toolchains, files: &[&Path]) {
    if dirs_with(files, &["Cargo.toml"]).is_empty() {
        return;
    }
    let Ok(rustc) = which::which_global("rustc") else { return };
    found.add_program(Path::new(""), &rustc);
    // rustup picks the toolchain inside: `rust-toolchain.toml` can name any program to run.
    if let Some(rustup) = user_dir("RUSTUP_HOME", ".rustup") {
        let toolchains = rustup.join("toolchains");
        found.watched.extend(children(&toolchains).map(|dir| dir.join("bin/rustc")));
        found.watched.insert(rustup.join("settings.toml"));
        found.show(toolchains);
        found.show(rustup.join("settings.toml"));
        found.set("RUSTUP_HOME", rustup);
        found.set("RUSTUP_AUTO_INSTALL", "0");
    }
    if let Some(toolchain) = env::var_os("RUSTUP_TOOLCHAIN") {
        found.set("RUSTUP_TOOLCHAIN", toolchain);
    }
    if let Some(cargo) = user_dir("CARGO_HOME", ".cargo").filter(|_| found.borrows) {
        for downloads in ["registry", "git"].into_iter().filter(|name| cargo.join(name).is_dir()) {
            let inside = found.home().join(".cargo").join(downloads);
            found.mounts.insert(Mount::read_only(cargo.join(downloads), inside));
        }
        let settings = fs::read_to_string(cargo.join("config.toml")).unwrap_or_default();
        found.home_files.insert(".cargo/config.toml".into(), sources(&settings));
        found.set("CARGO_NET_OFFLINE", "true");
    }
}

/// The addresses of mirrors and registries in cargo's `settings`, under which it files its
/// downloads. Tokens, and addresses with a password, are left out.
fn sources(settings: &str) -> String {
    let mut settings: Table = settings.parse().unwrap_or_default();
    settings.retain(|section, _| ["source", "registries"].contains(&section));
    let sections = settings.iter_mut().filter_map(|(_, section)| section.as_table_mut());
    for source in sections.flatten().filter_map(|(_, source)| source.as_table_mut()) {
        source.retain(|key, value| {
            ["replace-with", "registry", "index"].contains(&key)
                && matches!(value, Value::String(text) if !text.contains('@'))
        });
    }
    settings.to_string()
}

#[cfg(test)]
mod tests {
    #[test]
    fn mirrors_are_kept_and_credentials_are_not() {
        let kept = super::sources(
            r#"
            registry.token = "secret"
            env.KEY = "secret"
            source.crates-io.replace-with = "company"
            registries.company = { index = "sparse+https://crates.example/", token = "secret" }
            registries.other.index = "https://user:secret@other.example/"
            "#,
        );
        assert!(kept.contains("replace-with = \"company\""), "{kept}");
        assert!(kept.contains("sparse+https://crates.example/"), "{kept}");
        assert!(!kept.contains("secret"), "{kept}");
    }
}
