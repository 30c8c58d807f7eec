//! `reflex up`.

use std::env;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use anyhow::{Context, Result, ensure};
use console::style;
use reflex_native::{Config, Server};
use tokio::net::TcpListener;

use super::account::variable;
use super::{Resources, Stops, gateway, runner};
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

pub async fn run(mut args: Args) -> Result<()> {
    let mut stops = Stops::listen()?;
    let demo_token = demo_token(&args)?;
    args.resources.demo = demo_token.is_some();
    let mut config = Config::read(|name| match name {
        Config::DEMO_RUNNER_TOKEN => demo_token.clone(),
        name => env::var(name).ok(),
    })?;
    let listener = TcpListener::bind(&args.listen).await.with_context(|| {
        format!("cannot listen on {}; give another, like --listen 127.0.0.1:8000", args.listen)
    })?;
    let url = local_url(listener.local_addr()?);
    let data = args.resources.data()?;
    let key = config.lacks_gateway().then(|| gateway::own_key(&data)).transpose()?;
    key.iter().for_each(|key| config.embed_gateway(key.clone()));
    let gateway = key.map(|key| gateway::open(key, &url)).transpose()?;
    let server = Server::open(&data, config)?.with_gateway(gateway);
    let checked = server.app().check_database().await;
    checked.with_context(|| format!("cannot use {}; choose another --data", data.display()))?;
    let runner = if args.no_runner {
        None
    } else {
        let token = match demo_token {
            Some(token) => token,
            None => server.app().built_in_runner_token().await?,
        };
        let serves_team = !listener.local_addr()?.ip().is_loopback();
        Some(runner::options(url.clone(), token, &args.resources, serves_team)?)
    };

    let way_in = if args.resources.demo {
        "This is the public demo, which needs no sign-in.".to_owned()
    } else {
        let link = server.app().owner_sign_in_link(&url).await?;
        format!("Sign in with this link, which works once:\n\n  {}\n", style(link.url).cyan())
    };
    say(format!("Reflex is listening on {url}"));
    say(way_in);

    let work = async {
        match runner {
            Some(options) => runner::work_until(options, stops).await,
            None => {
                stops.next().await;
                Ok(())
            }
        }
    };
    tokio::select! {
        served = server.serve(listener) => served,
        worked = work => worked,
    }
}

/// The token of the demo's runner, if this is a demo.
fn demo_token(args: &Args) -> Result<Option<String>> {
    let given = variable(Config::DEMO_RUNNER_TOKEN);
    if given.is_some() || !args.resources.demo {
        return Ok(given);
    }
    ensure!(!args.no_runner, "set REFLEX_DEMO_RUNNER_TOKEN, and give the demo's runner the same");
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(Some(hex::encode(secret)))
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
