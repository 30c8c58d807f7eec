//! `reflex doctor`: it starts a sandbox of each kind, asks the forges, and reports what it saw.

mod sources;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use console::style;
use reflex_sandbox::{
    Access, Enforcement, Error, Isolation, Limit, Sandbox, Settings, Task, Workspace,
};
use reflex_workflow::browser;

use crate::terminal::{plain, say};

const TIERS: [(Isolation, &str); 3] = [
    (Isolation::Bubblewrap, "bubblewrap"),
    (Isolation::Container, "container"),
    (Isolation::Gvisor, "gvisor"),
];

#[derive(clap::Args)]
pub struct Doctor {
    /// Judge this machine as a runner that serves a team, where the default is gVisor
    #[arg(long)]
    team: bool,
}

impl Doctor {
    /// Succeeds if the tier in use works, and the server's repositories are protected on their forge.
    pub fn run(self) -> Result<ExitCode> {
        let sandbox = self.try_tiers()?;
        let services_are_sound = crate::server::check_services().unwrap_or_else(|error| {
            say(format!(
                "\n{} The server's connections were not checked: {error:#}",
                style("–").dim()
            ));
            true
        });
        let sources_work = sources::check();
        Ok(if services_are_sound && sources_work { sandbox } else { ExitCode::FAILURE })
    }

    fn try_tiers(self) -> Result<ExitCode> {
        let settings = Settings::load_for(self.team)?;
        let path = Settings::path();
        say(format!(
            "Settings: {}{}\n",
            path.display(),
            if path.exists() { "" } else { " (absent)" }
        ));

        let (mut in_use, mut spare) = (None, None);
        for (isolation, name) in TIERS {
            let is_chosen = isolation == settings.isolation();
            let title = format!("{name}{}", if is_chosen { " (in use)" } else { "" });
            let sandbox =
                Sandbox::detect(Settings { isolation: Some(isolation), ..settings.clone() });
            match sandbox {
                Ok(sandbox) => {
                    let image =
                        sandbox.image().map(|image| format!(", from {image}")).unwrap_or_default();
                    say(format!(
                        "{} {title}: {} starts{image}",
                        style("✓").green(),
                        sandbox.name()
                    ));
                    if is_chosen { in_use = Some(sandbox) } else { spare = Some(name) }
                }
                Err(Error::Unavailable { cause, advice }) => {
                    let mark = if is_chosen { style("✗").red() } else { style("–").dim() };
                    say(format!("{mark} {title}: {}\n  {advice}.", plain(&cause)));
                }
                Err(error) => return Err(error.into()),
            }
        }
        let Some(sandbox) = in_use else {
            say(match spare {
                Some(name) => format!("\nMend the tier in use, or set REFLEX_SANDBOX={name}."),
                None => "\nWithout a sandbox, `reflex learn --skip-baseline` and `reflex check` still work.".into(),
            });
            return Ok(ExitCode::FAILURE);
        };
        describe(&sandbox)?;
        describe_browser(&sandbox);
        Ok(ExitCode::SUCCESS)
    }
}

fn describe(sandbox: &Sandbox) -> Result<()> {
    let Settings { limits, network, .. } = sandbox.settings();
    say(format!("\nIn {}:", sandbox.name()));
    for limit in Limit::ALL {
        let size = limits.describe(limit, Duration::from_secs(limits.seconds));
        say(format!("  {size}: {}", sandbox.enforcement(limit)));
    }
    match (limits.cpus, sandbox.cpu_enforcement()) {
        (Some(cpus), enforcement) => say(format!("  the CPU limit of {cpus}: {enforcement}")),
        (None, Enforcement::None) => say("  no CPU limit: none can be enforced here"),
        (None, _) => say("  no CPU limit: set `limits.cpus` for one"),
    }
    if sandbox.settings().isolation() == Isolation::Bubblewrap {
        say(match sandbox.has_overlays()? {
            true => "  a checkout is shown through an overlay, and nothing is copied",
            false => {
                "  a checkout is copied at each start. Overlays need bubblewrap 0.11 and Linux \
                 5.11; `micromamba install -c conda-forge bubblewrap` gives a recent one"
            }
        });
    }
    if sandbox.settings().isolation() == Isolation::Gvisor
        && !sandbox
            .start(Workspace::new()?, &Access::default())?
            .run(&Task::new(["ls", "/"]))?
            .succeeded()
    {
        say("  `ls -l` and `stat` fail, as under Debian 12's runsc. Put a newer runsc first on \
             PATH: Debian 13's, or one from https://gvisor.dev/docs/user_guide/install/");
    }
    let list =
        |hosts: Vec<String>| if hosts.is_empty() { "nothing".into() } else { hosts.join(", ") };
    let registries =
        network.registries.iter().map(|registry| format!("{registry:?}").to_lowercase());
    let more = network.setup.iter().chain(&network.private).map(ToString::to_string);
    say(format!(
        "  commands may reach: {}",
        list(network.allow.iter().map(ToString::to_string).collect())
    ));
    say(format!("  set-up may also reach: {}", list(registries.chain(more).collect())));
    Ok(())
}

/// Only QA needs one, so its lack is no failure.
fn describe_browser(sandbox: &Sandbox) {
    let lack = style("–").dim();
    match browser::probe(sandbox) {
        Ok(version) => say(format!("\n{} browser: {} starts", style("✓").green(), plain(&version))),
        Err(error) => {
            say(format!("\n{lack} browser: QA cannot explore, and agents cannot look at pages."));
            error.to_string().lines().for_each(|line| say(format!("  {}", plain(line))));
        }
    }
    browser::lack_of_axe().into_iter().for_each(|why| say(format!("{lack} {why}.")));
}
