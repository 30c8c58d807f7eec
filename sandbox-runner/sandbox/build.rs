//! Compiles the guest, which the library embeds so that `reflex` stays one file.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=guest");
    println!("cargo::rerun-if-changed=src/link");
    let variable = |name| env::var(name).expect("cargo sets it");
    let output = Path::new(&variable("OUT_DIR")).join("guest");
    let compile = |target: &str, options: &[&str]| {
        let mut rustc = Command::new(variable("RUSTC"));
        rustc.args(["guest/main.rs", "--edition=2024", "--target", target, "-o"]).arg(&output);
        let small = ["opt-level=s", "panic=abort", "strip=symbols"];
        rustc.args(small.iter().chain(options).map(|option| format!("-C{option}")));
        let ran = rustc.output().expect("rustc runs");
        ran.status.success().then_some(()).ok_or(String::from_utf8_lossy(&ran.stderr).into_owned())
    };

    if variable("CARGO_CFG_TARGET_OS") == "linux" {
        let target = variable("TARGET");
        let linker = env::var("RUSTC_LINKER").ok().map(|linker| format!("linker={linker}"));
        let dynamic = Vec::from_iter(linker.as_deref());
        if compile(&target, &[&dynamic[..], &["target-feature=+crt-static"]].concat()).is_err() {
            compile(&target, &dynamic).unwrap_or_else(|errors| panic!("{errors}"));
            println!("cargo::warning=no static C library: container images need this system's");
        }
    } else {
        let target = format!("{}-unknown-linux-musl", variable("CARGO_CFG_TARGET_ARCH"));
        if compile(&target, &["linker=rust-lld"]).is_err() {
            println!("cargo::warning=for a sandbox, first run `rustup target add {target}`");
            // A path that does not exist makes cargo try again at the next build.
            println!("cargo::rerun-if-changed=guest/never-built");
            fs::write(&output, "").expect("OUT_DIR is writable");
        }
    }
    let mut hasher = DefaultHasher::new();
    fs::read(&output).expect("the guest was written").hash(&mut hasher);
    println!("cargo::rustc-env=GUEST_HASH={:016x}", hasher.finish());
}
