//! Links a release build so that `reflex check` touches few pages of a large binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn main() {
    let variable = |name: &str| env::var(name).unwrap_or_default();
    println!("cargo::rerun-if-changed=link");
    if variable("PROFILE") != "release" || variable("HOST") != variable("TARGET") {
        return;
    }
    let order = Path::new(&variable("CARGO_MANIFEST_DIR")).join("link/check.ld");
    // Both only save memory, and not every linker or C library takes them.
    for option in ["-Wl,-z,pack-relative-relocs".to_owned(), format!("-T{}", order.display())] {
        if works(&option).unwrap_or(false) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

/// Whether an empty program that is linked with `option`, and the user's settings, runs.
fn works(option: &str) -> Option<bool> {
    let program = PathBuf::from(env::var_os("OUT_DIR")?).join("probe");
    let source = program.with_extension("rs");
    fs::write(&source, "fn main() {}").ok()?;
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(env::var_os("RUSTC")?);
    rustc.arg(source).arg("-o").arg(&program).arg(format!("-Clink-arg={option}"));
    rustc.args(flags.split_terminator('\x1f'));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Some(rustc.status().ok()?.success() && Command::new(program).status().ok()?.success())
}
