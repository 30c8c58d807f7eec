//! `reflex gateway`, and the gateway that `reflex up` embeds.

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Error, Result};
use reflex_gateway::Gateway;
use reflex_schema::GatewayKey;
use reqwest::Url;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tempfile::NamedTempFile;
use tokio::net::TcpListener;

use super::account::variable;
use super::termination;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// The server's address, such as https://reflex.example.com
    #[arg(long, value_name = "URL", env = "REFLEX_SERVER")]
    server: String,
    /// The address and port to serve on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7412")]
    listen: String,
}

pub async fn run(args: Args) -> Result<()> {
    let termination = termination()?;
    let secret = variable(GatewayKey::VARIABLE)
        .context("set REFLEX_GATEWAY_SECRET to the same value as on the server")?;
    let gateway = open(GatewayKey::new(&secret).map_err(Error::msg)?, &args.server)?;
    let listener = TcpListener::bind(&args.listen).await.with_context(|| {
        format!("cannot listen on {}; give another, like --listen 127.0.0.1:8001", args.listen)
    })?;
    // The usual 1,024 files are fewer than the connections that it takes.
    let maximum = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
    say(format!("The gateway is listening on http://{}", listener.local_addr()?));
    tokio::select! {
        never = gateway.serve(listener) => match never {},
        () = termination => Ok(()),
    }
}

pub fn open(key: GatewayKey, server: &str) -> Result<Gateway> {
    let url = Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.with_context(|| {
        format!("`{server}` is not a server's URL. Give one like https://reflex.example.com")
    })?;
    Gateway::new(key, &url, reflex_agent::http_client(&url))
}

/// It is kept in the data folder, so that share links and host names outlast a restart.
pub fn own_key(data: &Path) -> Result<GatewayKey> {
    let path = data.join("gateway.key");
    let make = || -> Result<()> {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret)?;
        DirBuilder::new().recursive(true).mode(0o700).create(data)?;
        let mut file = NamedTempFile::new_in(data)?;
        file.write_all(hex::encode(secret).as_bytes())?;
        file.as_file().sync_all()?;
        Ok(file.persist_noclobber(&path).map(drop).map_err(io::Error::from)?)
    };
    if !path.exists() {
        make().with_context(|| {
            format!("cannot write to {}; choose another folder with --data", data.display())
        })?;
    }
    let secret =
        fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
    GatewayKey::new(&secret).ok().with_context(|| {
        format!("{} is damaged; remove it, which ends every share link", path.display())
    })
}
