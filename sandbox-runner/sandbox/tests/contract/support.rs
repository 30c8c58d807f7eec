use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use reflex_git::{EntryKind, Oid, Repo, TreeEdit};
use reflex_sandbox::{Access, Place, Sandbox, Session, Settings, Task, Toolchains, Workspace};
use tempfile::TempDir;

/// The tier under test, with these settings and no way to a real registry or proxy.
pub fn sandbox(settings: &str) -> Sandbox {
    let Settings { isolation, engine, image, .. } = Settings::load().unwrap();
    let mut settings = Settings { isolation, engine, image, ..Settings::parse(settings).unwrap() };
    settings.network.registries.clear();
    settings.network.proxy.get_or_insert_default();
    Sandbox::new(settings).unwrap()
}

/// A bare repository with one tree.
pub struct Project {
    pub dir: TempDir,
    pub repo: Repo,
    pub tree: Oid,
}

impl Project {
    /// A file is executable if it starts with `#!`.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let dir = TempDir::new().unwrap();
        let repo = Repo::bare(&dir.path().join("repo")).unwrap();
        let edit = |&(path, text): &(&str, &str)| {
            let kind = if text.starts_with("#!") { EntryKind::Executable } else { EntryKind::File };
            TreeEdit { path: path.into(), content: Some((kind, text.into())) }
        };
        let edits: Vec<_> = files.iter().map(edit).collect();
        let tree = repo.edit_tree(&repo.empty_tree().unwrap(), &edits).unwrap();
        Self { dir, repo, tree }
    }

    pub fn toolchains(&self, sandbox: &Sandbox, name: Option<&str>) -> Toolchains {
        sandbox.toolchains(&Place { name, set_up: true, checkout: None }, &["app.py"]).unwrap()
    }

    pub fn start(&self, sandbox: &Sandbox) -> Session {
        self.start_with(sandbox, &self.toolchains(sandbox, None), &Access::default())
    }

    pub fn start_with(
        &self,
        sandbox: &Sandbox,
        toolchains: &Toolchains,
        access: &Access,
    ) -> Session {
        let workspace = Workspace::new().unwrap().with_tree(&self.repo, &self.tree, toolchains);
        sandbox.start(workspace.unwrap(), access).unwrap()
    }
}

/// A session on an empty repository.
pub fn session(settings: &str) -> Session {
    Project::new(&[]).start(&sandbox(settings))
}

pub trait Shell {
    /// The output of a script that must succeed.
    fn ok(&self, script: &str) -> String;
    /// The output of a script that must fail.
    fn fails(&self, script: &str) -> String;
}

impl Shell for Session {
    #[track_caller]
    fn ok(&self, script: &str) -> String {
        let outcome = self.run(&Task::shell(script)).unwrap();
        assert!(outcome.succeeded(), "{script}: {outcome:?}");
        outcome.output
    }

    #[track_caller]
    fn fails(&self, script: &str) -> String {
        let outcome = self.run(&Task::shell(script)).unwrap();
        assert!(!outcome.succeeded(), "{script}: {outcome:?}");
        outcome.output
    }
}

/// A shell command that runs `code` in Python.
pub fn python(code: &str) -> String {
    format!("python3 - <<'END'\n{code}\nEND")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}

/// An HTTP server on loopback that answers "hello", also as a proxy, and keeps all that it is sent.
pub struct Server {
    pub port: u16,
    heard: Arc<Mutex<Vec<u8>>>,
}

impl Server {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), heard: Arc::default() };
        let heard = server.heard.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let mut reader = BufReader::new(&socket);
                let mut next_head = || {
                    let mut head = Vec::new();
                    // TLS starts with this byte, and gets no answer.
                    while !head.ends_with(b"\r\n\r\n") && !head.starts_with(&[22]) {
                        match reader.fill_buf().unwrap_or_default().first() {
                            Some(&byte) => head.push(byte),
                            None => break,
                        }
                        reader.consume(1);
                    }
                    head.extend(reader.buffer());
                    heard.lock().unwrap().extend(&head);
                    head
                };
                if next_head().starts_with(b"CONNECT") {
                    let _ = (&socket).write_all(b"HTTP/1.1 200 OK\r\n\r\n");
                    next_head();
                }
                let _ = (&socket).write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello");
                let _ = socket.shutdown(std::net::Shutdown::Write);
                let mut rest = Vec::new();
                let _ = (&socket).read_to_end(&mut rest);
                heard.lock().unwrap().extend(rest);
            }
        });
        server
    }

    pub fn heard(&self) -> String {
        String::from_utf8_lossy(&self.heard.lock().unwrap()).into_owned()
    }
}
