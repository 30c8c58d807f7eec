//! `reflex run`.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use console::style;
use reflex_agent::Settings;
use reflex_git::Repo;
use reflex_schema::{
    Decision, Delivery, Ending, Image, MAX_IMAGES, MAX_REQUEST_CHARS, Message, PlanApproval,
    SessionKind,
};
use reflex_workflow::Workspace;
use reflex_workflow::build::{self, Request};
use reflex_workflow::qa::coverage;

use super::answers::{self, Answer};
use super::host::Terminal;
use super::interrupt;
use super::store::{Record, Store};
use crate::terminal::{first_few, plain, say};

#[derive(clap::Args)]
pub struct Args {
    /// What to do, in your own words; `-` reads it from standard input
    #[arg(required_unless_present_any = ["resume", "session"])]
    task: Option<String>,
    /// Go on with the latest session; TASK is then a follow-up
    #[arg(short = 'c', long = "continue")]
    resume: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A screenshot or design for the agent to see; may be repeated
    #[arg(long = "image", value_name = "FILE", requires = "task")]
    images: Vec<PathBuf>,
    /// Another repository that the task involves; may be repeated
    #[arg(long = "with", value_name = "DIR", conflicts_with_all = ["resume", "session"])]
    others: Vec<PathBuf>,
    /// Stop at the plan, however small the task
    #[arg(long)]
    plan: bool,
    /// Approve the plan unseen, however large the task
    #[arg(short, long, conflicts_with = "plan")]
    yes: bool,
}

pub(super) fn run(args: Args) -> Result<ExitCode> {
    let here = Workspace::local(&env::current_dir()?)?;
    let mut message = args.task.as_deref().map(|task| message(task, &args.images)).transpose()?;
    let (store, new) = match message.take_if(|_| !args.resume && args.session.is_none()) {
        Some(request) => (
            Store::new(&here.repo, SessionKind::Build),
            Some(Record::new(request, &here, &args.others)?),
        ),
        None => {
            let found = Store::find(&here.repo, SessionKind::Build, args.session.as_deref())?;
            (
                found
                    .context("this clone has no such session. Start one with `reflex run TASK`")?,
                None,
            )
        }
    };
    let _lock = store.lock()?;
    let record = new.map_or_else(|| store.read(), Ok)?;
    let approve_plan = match (args.plan, args.yes) {
        (true, _) => PlanApproval::Always,
        (_, true) => PlanApproval::Never,
        _ => PlanApproval::IfLarge,
    };
    interrupt::listen()?;
    carry_out(&here, (&store, record), message, approve_plan)
}

pub(super) fn carry_out(
    here: &Workspace,
    (store, record): (&Store, Record),
    message: Option<Message>,
    approve_plan: PlanApproval,
) -> Result<ExitCode> {
    let models = Settings::load()?;
    let (first_request, targets) = (record.request.clone(), record.targets(here)?);
    let request = Request {
        session_id: &store.id,
        message: &first_request,
        approve_plan,
        targets: &targets,
        models: &models,
    };
    let host = Terminal::new(SessionKind::Build, store, record, &targets);
    message.into_iter().try_for_each(|message| host.hear(message))?;

    let ending = thread::scope(|scope| {
        scope.spawn(|| warn_of_uncommitted_work(&here.repo));
        converse(&host, &request)
    });
    let inner = host.inner();
    let go_on = format!("reflex run --session {}", store.id);
    match ending {
        Ok(Ending::Completed { .. }) if !inner.deliveries.is_empty() => {
            show(&inner.deliveries, store)
        }
        Ok(Ending::Waiting { .. }) => {
            say(format!(
                "It waits for you. Answer with `{go_on} \"…\"`, or approve a plan with `{go_on} --yes`."
            ));
            Ok(ExitCode::FAILURE)
        }
        Ok(_) => {
            say(format!("\nNo branch was written. Follow up with `{go_on} \"…\"`."));
            Ok(ExitCode::FAILURE)
        }
        Err(error) => {
            if inner.record.checkpoint.is_some() {
                say(format!("\nThe session is saved. Go on with `{go_on}`."));
            }
            if interrupt::is_cancelled() { Ok(interrupt::EXIT_CODE.into()) } else { Err(error) }
        }
    }
}

/// Takes turns until the session ends, or waits for an answer that does not come.
fn converse(host: &Terminal, request: &Request) -> Result<Ending> {
    loop {
        let checkpoint = host.inner().record.checkpoint.clone();
        host.inner().deliveries.clear();
        let run = if host.inner().record.is_coverage { coverage::run } else { build::run };
        let turn = || interrupt::while_at_work(|| run(host, request, checkpoint));
        let (ending, has_typed) = answers::listening(|message| host.hear(message), turn)?;
        let ending = ending?;
        if has_typed && !host.inner().record.messages.is_empty() {
            continue;
        }
        let Ending::Waiting { proposal } = &ending else { return Ok(ending) };
        match answers::ask(proposal)? {
            None => return Ok(ending),
            Some(Answer::Decision(Decision::Reject { .. })) => {
                return Ok(Ending::Refused { summary: "The plan was rejected".to_owned() });
            }
            Some(Answer::Decision(decision)) => {
                host.inner().decided = Some((proposal.clone(), decision))
            }
            Some(Answer::Message(message)) => host.hear(message)?,
        }
    }
}

pub(super) fn message(task: &str, images: &[PathBuf]) -> Result<Message> {
    let mut text = Vec::new();
    match task {
        // A character has at most four bytes, so this is enough to tell that it is too long.
        "-" => drop(io::stdin().take(4 * (MAX_REQUEST_CHARS as u64 + 1)).read_to_end(&mut text)?),
        task => text.extend(task.bytes()),
    }
    let text = answers::tidy(&String::from_utf8_lossy(&text));
    ensure!(!text.is_empty(), "the task is empty. Say what the agent is to do");
    ensure!(
        text.chars().count() <= MAX_REQUEST_CHARS,
        "the task is over {MAX_REQUEST_CHARS} characters. Commit the details as a file, and name it"
    );
    ensure!(images.len() <= MAX_IMAGES, "give at most {MAX_IMAGES} images");
    let read =
        |path: &PathBuf| image(path).with_context(|| format!("cannot use {}", path.display()));
    Ok(Message { text, images: images.iter().map(read).collect::<Result<_>>()? })
}

fn image(path: &Path) -> Result<Image> {
    reflex_agent::image(&fs::read(path)?)?.context("save it as PNG, JPEG, GIF or WebP")
}

pub(super) fn warn_of_uncommitted_work(repo: &Repo) {
    let status = repo.git("status").args(["--porcelain", "--untracked-files=normal"]).bytes();
    if status.is_ok_and(|status| !status.is_empty()) {
        eprintln!(
            "{}",
            style("The agent does not see your uncommitted changes.").for_stderr().yellow()
        );
    }
}

fn show(deliveries: &[Delivery], store: &Store) -> Result<ExitCode> {
    for (number, delivery) in deliveries.iter().enumerate() {
        let Delivery { repository, branch, title, draft_reasons, concerns, .. } = delivery;
        let file = store.path(&if number == 0 { "md".to_owned() } else { format!("{number}.md") });
        fs::write(&file, &delivery.description)?;
        say(format!("\n{}", style(plain(title)).bold()));
        say(format!("  Branch       {branch} in {}", plain(repository)));
        say(format!("  Description  {}", file.display()));
        for reason in draft_reasons {
            say(format!("  {}        {}", style("Draft").red().bold(), plain(reason)));
        }
        for concern in first_few(concerns.iter().map(|concern| plain(concern))) {
            say(format!("  {}      {concern}", style("Look at").yellow()));
        }
    }
    if io::stdout().is_terminal() {
        say("\nSee it with `reflex checkout`, or follow up with `reflex run --continue \"…\"`.");
    }
    let is_ready = deliveries.iter().all(|delivery| delivery.draft_reasons.is_empty());
    Ok(if is_ready { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
