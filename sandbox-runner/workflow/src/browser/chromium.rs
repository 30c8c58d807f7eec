//! Starting Chromium in a sandbox.

use anyhow::Result;
use reflex_sandbox::{BROWSERS, Piped, Sandbox, Session, Task, Toolchains};

pub const NOT_FOUND: &str = "the sandbox has no Chromium. Install it with `sudo apt install \
    chromium`, put Google Chrome on PATH, or add it to the sandbox's image";

/// The protocol's two descriptors are the standard streams, so no page can reach it by a port.
const SCRIPT: &str = r#"exec "$0" --user-data-dir="$(mktemp -d)" "$@" 3<&0 4>&1 1>&2 </dev/null"#;
const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    // Its own sandbox needs nested namespaces, which the one around it forbids.
    "--no-sandbox",
    "--no-zygote",
    // Whatever hosts the sandbox's commands may reach, a page gets only the loopback.
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-crash-reporter",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    // Parts of a window that nobody sees, which would take a quarter of its start.
    "--disable-features=InitialWebUI,MediaRouter,OptimizationHints,PreloadTopChromeWebUI,Translate,\
     WebUIOmniboxAimPopup,WebUIOmniboxPopup",
    "--disable-field-trial-config",
    "--disable-gpu",
    "--disable-sync",
    "--hide-scrollbars",
    "--lang=en-US",
    "--no-first-run",
    "--no-startup-window",
    "--password-store=basic",
];

/// Lets a sandbox with these `toolchains` run this machine's Chromium, unless it has an image.
pub fn lend(sandbox: &Sandbox, toolchains: &mut Toolchains) -> Option<String> {
    let program = sandbox.image().is_none().then(|| toolchains.show_browser())??;
    Some(program.display().to_string())
}

/// The one that was `lent`, or else the image's.
pub fn find(session: &Session, lent: Option<&str>) -> Result<Option<String>> {
    if lent.is_some() {
        return Ok(lent.map(str::to_owned));
    }
    let search = BROWSERS.map(|name| format!("command -v {name}")).join(" || ");
    let found = session.run(&Task { dir: "/".into(), ..Task::shell(&search) })?;
    Ok(found.succeeded().then(|| found.output.trim().to_owned()))
}

/// With an empty profile.
pub fn start(session: &Session, program: &str) -> Result<Piped> {
    let argv = ["/bin/sh", "-c", SCRIPT, program].into_iter().chain(FLAGS.iter().copied());
    Ok(session.start_piped("Chromium", &Task { dir: "/tmp".into(), ..Task::new(argv) })?)
}
