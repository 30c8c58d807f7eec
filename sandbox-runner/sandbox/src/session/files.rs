//! Reading and writing files from inside, where a link can lead only to what the task sees anyway.

use std::io;

use super::Session;
use super::job::Tail;
use crate::link::message::{Reply, Streams};
use crate::{Error, Result, Task};

const MAX_READ_BYTES: usize = 64 << 20;

impl Session {
    /// A file's exact bytes, so that an edit loses nothing: redact them with [`Self::secrets`]
    /// before they are shown. `path` is from the top of the first repository.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let script =
            r#"[ -f "$1" ] || { echo there is no such file >&2; exit 1; }; exec cat <"$1""#;
        self.transfer("read", script, path, &[])
    }

    /// Writes a file, and makes its folder if need be. An existing file keeps its mode.
    pub fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        let script = r#"[ -f "$1" ] || [ ! -e "$1" ] || { echo it is not a file >&2; exit 1; }
            [ -d "${1%/*}" ] || mkdir -p -- "$(dirname -- "$1")" && exec cat >"$1""#;
        self.transfer("write", script, path, content).map(drop)
    }

    fn transfer(
        &self,
        action: &'static str,
        script: &str,
        path: &str,
        input: &[u8],
    ) -> Result<Vec<u8>> {
        // Not the project's PATH, on which a task may have put a `cat` of its own.
        let env = vec![("PATH".to_owned(), "/usr/bin:/bin".to_owned())];
        let task =
            Task { input: input.to_vec(), env, ..Task::new(["/bin/sh", "-c", script, "sh", path]) };
        let (mut content, mut complaint) = (Vec::new(), Tail::default());
        let ending = self.follow(&task, Streams::Apart, &mut |reply| {
            match reply {
                Reply::Stdout(_) if content.len() > MAX_READ_BYTES => {
                    return Err(io::ErrorKind::FileTooLarge.into());
                }
                Reply::Stdout(bytes) => content.extend(bytes),
                Reply::Stderr(bytes) => complaint.push(bytes),
                _ => {}
            }
            Ok(())
        })?;
        let cause = match ending.limit {
            _ if content.len() > MAX_READ_BYTES => {
                format!("it is larger than {} MiB", MAX_READ_BYTES >> 20)
            }
            Some(limit) => format!("it passes {}", self.limits.describe(limit, task.time_limit)),
            None if ending.code == 0 => return Ok(content),
            None => self.secrets.redact(complaint.text().trim()),
        };
        Err(Error::File { action, path: path.to_owned(), cause })
    }
}
