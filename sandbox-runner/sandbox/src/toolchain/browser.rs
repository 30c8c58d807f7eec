//! This machine's Chromium.

use std::path::PathBuf;

use super::Toolchains;

/// In order of preference. On Ubuntu `chromium-browser` starts a snap, which no sandbox can run.
pub const BROWSERS: [&str; 5] =
    ["chromium", "google-chrome", "chrome", "chrome-headless-shell", "chromium-browser"];
/// Every build of Chromium has this beside its program.
const LANDMARK: &str = "icudtl.dat";

impl Toolchains {
    /// Also shows the first Chromium on the user's PATH, and returns its path.
    pub fn show_browser(&mut self) -> Option<PathBuf> {
        let programs = BROWSERS.iter().flat_map(which::which_global);
        let program =
            programs.flat_map(|path| path.canonicalize()).find(|path| !path.ends_with("snap"))?;
        self.show(program.parent().filter(|dir| dir.join(LANDMARK).exists()).unwrap_or(&program));
        Some(program)
    }
}
