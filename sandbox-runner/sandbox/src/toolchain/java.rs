//! Java, Maven and Gradle, and what the last two have downloaded.

use std::path::{Path, PathBuf};

use super::{Toolchains, children, dirs_with, user_dir};
use crate::mount::Mount;

pub const MANIFESTS: [&str; 5] =
    ["pom.xml", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];

pub fn add(found: &mut Toolchains, files: &[&Path]) {
    if dirs_with(files, &MANIFESTS).is_empty() {
        return;
    }
    // Debian keeps parts of both in /etc.
    let is_java_s =
        |dir: &Path| dir.file_name().is_some_and(|n| n.as_encoded_bytes().starts_with(b"java"));
    let settings = children(Path::new("/etc")).filter(|dir| is_java_s(dir));
    settings
        .chain(["/etc/maven/m2.conf".into(), "/etc/maven/logging".into()])
        .for_each(|path| found.show(path));
    for program in ["java", "mvn", "gradle"].into_iter().flat_map(which::which_global) {
        for prefix in found.add_program(Path::new(""), &program) {
            ["boot", "conf/logging", "conf/security", "release"]
                .into_iter()
                .for_each(|part| found.show(prefix.join(part)));
        }
    }
    // The folders above these two also hold passwords.
    let has = |dir: &PathBuf| found.borrows && dir.is_dir();
    let maven = std::env::home_dir().map(|home| home.join(".m2/repository")).filter(has);
    let gradle =
        user_dir("GRADLE_USER_HOME", ".gradle").map(|dir| dir.join("caches/modules-2")).filter(has);
    if let Some(downloads) = maven {
        found.mounts.insert(Mount::read_only(downloads, found.home().join(".m2/repository")));
    }
    if let Some(downloads) = gradle {
        found.set("GRADLE_RO_DEP_CACHE", downloads.parent().unwrap_or(&downloads));
        found.show(downloads);
    }
}
