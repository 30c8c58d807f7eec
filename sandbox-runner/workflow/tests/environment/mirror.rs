//! The fixture registry, and the settings of an operator who uses it.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use reflex_sandbox::Settings;
use tempfile::TempDir;

use crate::support::Project;

pub struct Mirror {
    process: Child,
    dir: TempDir,
    port: u16,
    plain_port: u16,
}

impl Mirror {
    pub fn start() -> Self {
        let dir = TempDir::new().unwrap();
        let mut python = Command::new("python3");
        python.args(["-c", include_str!("registry.py")]).current_dir(&dir);
        let mut process = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let port = BufReader::new(process.stdout.take().unwrap()).lines().next();
        let ports = port.expect("the registry starts").unwrap();
        let (port, plain_port) = ports.split_once(' ').unwrap();
        Self { process, dir, port: port.parse().unwrap(), plain_port: plain_port.parse().unwrap() }
    }

    pub fn origin(&self) -> String {
        format!("https://mirror.test:{}", self.port)
    }

    /// Without TLS, for Java, which does not read `ca_file`.
    #[allow(dead_code, reason = "the installers' tests use it")]
    pub fn plain_origin(&self) -> String {
        format!("http://mirror.test:{}", self.plain_port)
    }

    /// Only this mirror can be reached, in the tier under test.
    pub fn settings(&self) -> Settings {
        let (ca, host) = (self.dir.path().join("ca.pem"), format!("mirror.test:{}", self.port));
        let plain_port = self.plain_port;
        let text = format!(
            r#"
            [network]
            registries = []
            proxy = ""
            private = ["{host}", "mirror.test:{plain_port}"]
            addresses = {{ "mirror.test" = "127.0.0.1" }}
            ca_file = {ca:?}
            [env]
            PIP_INDEX_URL = "https://{host}/simple"
            UV_DEFAULT_INDEX = "https://{host}/simple"
            npm_config_registry = "https://{host}/npm"
            YARN_NPM_REGISTRY_SERVER = "https://{host}/npm"
            GOPROXY = "https://{host}/go"
            GOSUMDB = "off"
            [home]
            ".yarnrc" = 'registry "https://{host}/npm"'
            ".cargo/config.toml" = """
            source.crates-io.replace-with = "mirror"
            source.mirror.registry = "sparse+https://{host}/crates/"
            """
            "#
        );
        let Settings { isolation, engine, image, .. } = Settings::load().unwrap();
        Settings { isolation, engine, image, ..Settings::parse(&text).unwrap() }
    }

    /// The files that were downloaded since the last call.
    pub fn downloads(&self) -> Vec<String> {
        let path = self.dir.path().join("requests.log");
        let log = fs::read_to_string(&path).unwrap();
        fs::write(path, "").unwrap();
        let mut files: Vec<_> = log
            .lines()
            .filter_map(|line| line.strip_prefix("/files/"))
            .map(str::to_owned)
            .collect();
        files.sort();
        files.dedup();
        files
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

impl Project {
    /// The project as a runner has it: on its default branch, and with nothing installed.
    pub fn on_a_runner(files: &[(&str, &str)], mirror: &Mirror) -> Self {
        let mut project = Self::new(files);
        project.settings = mirror.settings();
        project.has_checkout = false;
        project.commit_before();
        project
    }

    pub fn commit_before(&self) {
        let commit = self.repo.commit_tree(&self.before, None, "Start").unwrap();
        self.repo.git("update-ref").args(["HEAD", commit.as_str()]).bytes().unwrap();
    }

    /// What was said since the last call.
    pub fn said(&self) -> Vec<String> {
        std::mem::take(&mut self.progress.lock().unwrap())
    }
}
