//! Stands in for `spin up` in the tests, since no package registry carries Spin.
//!
//! It runs `spin.toml`'s component on the Wasmtime that Spin 4.0 embeds, with Wasmtime's own WASI
//! and its own reuse of instances. What Spin adds to those is written here, as far as the component
//! imports it, and must never be more lenient than Spin.

mod inbound;
mod instance;
mod key_value;
mod manifest;
mod outbound;
mod sqlite;

use std::fs;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use clap::{Args, Parser};
use tokio::net::TcpListener;
use wasmtime::component::Component;
use wasmtime::{Config, Engine};
use wasmtime_wasi_http::handler::{ProxyHandler, ProxyPre};
use wasmtime_wasi_http::p3::bindings::ServicePre;

use instance::Application;
use manifest::Grants;

#[derive(Parser)]
enum Command {
    Up(Up),
    /// Compiles the component ahead of `up`, so that no test waits for that.
    Compile {
        manifest: PathBuf,
    },
}

/// These flags and their defaults are Spin's.
#[derive(Args)]
struct Up {
    #[arg(long)]
    from: PathBuf,
    #[arg(long)]
    listen: SocketAddr,
    #[arg(long)]
    state_dir: PathBuf,
    #[arg(long, default_value_t = 1)]
    idle_instance_timeout: u64,
    #[arg(long, default_value_t = 128)]
    max_instance_reuse_count: usize,
}

#[tokio::main]
async fn main() -> Result<()> {
    let engine = Engine::new(Config::new().wasm_component_model_async(true))?;
    match Command::parse() {
        Command::Up(options) => up(engine, options).await,
        Command::Compile { manifest } => load(&engine, &Grants::read(&manifest)?.source).map(drop),
    }
}

async fn up(engine: Engine, options: Up) -> Result<()> {
    let grants = Grants::read(&options.from)?;
    let component = load(&engine, &grants.source)?;
    let service = ServicePre::new(instance::linker(&engine)?.instantiate_pre(&component)?)?;
    fs::create_dir_all(&options.state_dir)?;
    let application = Application {
        engine,
        grants: Arc::new(grants),
        key_value: key_value::Database::open(&options.state_dir.join("sqlite_key_value.db"))?,
        database: options.state_dir.join("sqlite_db.db"),
        idle_timeout: Duration::from_secs(options.idle_instance_timeout),
        reuse_count: options.max_instance_reuse_count,
    };
    let listener = TcpListener::bind(options.listen).await?;
    println!("Serving http://{}", listener.local_addr()?);
    inbound::serve(listener, ProxyHandler::new(application, ProxyPre::P3(service))).await
}

/// Keeps the machine code beside the component.
fn load(engine: &Engine, source: &Path) -> Result<Component> {
    let modified = |path: &Path| fs::metadata(path)?.modified();
    let built = modified(source).with_context(|| format!("cannot read {}", source.display()))?;
    let cache = source.with_extension("cwasm");
    if modified(&cache).is_ok_and(|compiled| compiled > built)
        // SAFETY: only the lines below write this file, and they replace it whole.
        && let Ok(component) = unsafe { Component::deserialize_file(engine, &cache) }
    {
        return Ok(component);
    }
    let component = Component::from_file(engine, source)?;
    let partial = source.with_extension(format!("cwasm.{}", std::process::id()));
    fs::write(&partial, component.serialize()?)?;
    fs::rename(partial, cache)?;
    Ok(component)
}
