//! `reflex up`.

use std::env;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result};
use console::style;
use reflex_native::{Config, Server};
use tokio::net::TcpListener;

use super::{Resources, runner, termination};
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to serve on; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
    #[command(flatten)]
    resources: Resources,
    /// Leave the jobs to separate `reflex runner` processes
    #[arg(long, conflicts_with = "roots")]
    no_runner: bool,
}

pub async fn run(args: Args) -> Result<()> {
    let termination = termination()?;
    let config = Config::read(|name| env::var(name).ok())?;
    let listener = TcpListener::bind(&args.listen).await.with_context(|| {
        format!("cannot listen on {}; give another, like --listen 127.0.0.1:8000", args.listen)
    })?;
    let url = local_url(listener.local_addr()?);
    let server = Server::open(&args.resources.data()?, config)?;
    let runner = if args.no_runner {
        None
    } else {
        let token = server.app().built_in_runner_token().await?;
        let serves_team = !listener.local_addr()?.ip().is_loopback();
        Some(runner::options(url.clone(), token, &args.resources, serves_team)?)
    };

    let link = server.app().owner_sign_in_link(&url).await?;
    say(format!("Reflex is listening on {url}"));
    say(format!("Sign in with this link, which works once:\n\n  {}\n", style(link.url).cyan()));

    let work = async {
        match runner {
            Some(options) => runner::work_until(options, termination).await,
            None => {
                termination.await;
                Ok(())
            }
        }
    };
    tokio::select! {
        served = server.serve(listener) => served,
        worked = work => worked,
    }
}

/// Where this machine reaches a listener, which may be bound to every interface.
fn local_url(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    format!("http://{address}")
}
