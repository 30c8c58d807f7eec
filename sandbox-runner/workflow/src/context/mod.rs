//! Context sources: tickets, documents, logs and designs. A session reads them through the runner,
//! which keeps the credentials, and has no way to write to them.

mod api;
mod fetch;
mod ledger;
mod settings;
mod source;
mod sources;
mod tools;

use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::Result;
use parking_lot::Mutex;
use reflex_agent::{Message, Work};
use reflex_schema::{EventBody, Phase, Role, SessionKind};

pub use self::api::Api;
pub use self::ledger::Ledger;
use self::ledger::PAGE_BYTES;
pub(crate) use self::ledger::Record;
use self::settings::Configured;
pub use self::settings::Sources;
use self::source::Operation;
pub use self::sources::jira::{Jira, Ticket};
use crate::Host;
use crate::bench::reporter::Reporter;

const INSTRUCTIONS: &str = include_str!("prompts/instructions.md");
const BRIEFING: &str = include_str!("prompts/briefing.md");
const MAX_UP_FRONT: usize = 10;

/// The sources of one session, and what it has read of them.
pub(crate) struct Context {
    /// Absent where the host gives no sources.
    sources: Option<Sources>,
    granted: Vec<Arc<Granted>>,
    /// The names of those that this kind of session would get from someone with a higher role.
    denied: Vec<String>,
    ledger: Mutex<Ledger>,
}

struct Granted {
    configured: Arc<Configured>,
    operations: OnceLock<Result<Vec<Operation>, String>>,
}

/// The tickets and links that an agent was given up front.
pub(crate) fn briefings(work: &Work) -> impl Iterator<Item = &str> {
    work.conversation.entries().iter().filter_map(|entry| match entry {
        reflex_agent::Entry::User(Message { text, .. }) if text.starts_with(BRIEFING) => {
            Some(&**text)
        }
        _ => None,
    })
}

impl Granted {
    fn operations(&self) -> &Result<Vec<Operation>, String> {
        self.operations.get_or_init(|| {
            let listed = self.configured.source().and_then(|source| source.operations());
            listed.map_err(|error| format!("{error:#}"))
        })
    }
}

impl Context {
    /// The settings are read for each turn, so a change to them needs no restart.
    pub fn open(host: &dyn Host, kind: SessionKind, saved: Ledger) -> Result<Self> {
        // The runner that saved it may have died before the server heard what it had read.
        if saved.readers > Role::ANYONE {
            let (call, source, readers) = (String::new(), String::new(), saved.readers);
            host.emit(EventBody::Fetched { call, source, readers, items: Vec::new() });
        }
        let role = host.role();
        let sources = role.map(|_| Sources::load()).transpose()?;
        let (mut granted, mut denied) = (Vec::new(), Vec::new());
        let all = sources.iter().flat_map(|sources| &sources.all);
        for configured in all.filter(|it| it.kinds.contains(&kind)).cloned() {
            if Some(configured.readers) > role {
                denied.push(configured.name.clone());
                continue;
            }
            let source = Arc::new(Granted { configured, operations: OnceLock::new() });
            granted.push(source.clone());
            // An MCP server has to be asked for its tools, and that need hold nothing up.
            thread::spawn(move || source.operations().is_ok());
        }
        Ok(Self { sources, granted, denied, ledger: Mutex::new(saved) })
    }

    /// Fetches the tickets and links that `request` names, all at once.
    pub fn briefing(
        &self,
        host: &dyn Host,
        phase: Phase,
        request: &str,
    ) -> Result<Option<Message>> {
        let mut named = Vec::new();
        for granted in &self.granted {
            let wanted = granted.configured.source().map(|source| source.named_in(request));
            for wanted in wanted.unwrap_or_default() {
                let is_known =
                    |(source, known): &(_, _)| Arc::ptr_eq(*source, granted) && *known == wanted;
                if named.len() <= MAX_UP_FRONT && !named.iter().any(is_known) {
                    named.push((granted, wanted));
                }
            }
        }
        if named.is_empty() {
            return Ok(None);
        }
        let mut briefing = Message::from(BRIEFING);
        if named.len() > MAX_UP_FRONT {
            named.truncate(MAX_UP_FRONT);
            briefing.text += "It names more than these. Fetch the others if you need them.\n";
        }
        // Half of the budget stays for what the model asks for.
        let share = (self.budget() / 2 / named.len()).min(PAGE_BYTES);
        let reporter = Reporter::new(host, phase, "", &Work::default(), &());
        let start = |(granted, (operation, input)): (&Arc<Granted>, (&str, _))| {
            self.start(&reporter, &granted.configured, operation, input)
        };
        for fetch in named.into_iter().map(start).collect::<Vec<_>>() {
            let may_go_on = || match host.is_cancelled() {
                true => Err(reflex_agent::Error::Cancelled),
                false => Ok(()),
            };
            let content = self.finish(&reporter, fetch, share, &may_go_on)?.content;
            briefing.text += &format!("\n{}", content.text);
            briefing.images.extend(content.images);
        }
        Ok(Some(briefing))
    }

    /// A person's `messages`, each followed by what it names.
    pub fn briefed(&self, host: &dyn Host, phase: Phase, messages: Vec<Message>) -> Vec<Message> {
        let briefed = |message: Message| {
            // Only a cancel fails it, and the agent sees that for itself.
            let briefing = self.briefing(host, phase, &message.text).ok().flatten();
            [message].into_iter().chain(briefing)
        };
        messages.into_iter().flat_map(briefed).collect()
    }

    /// A section for an agent's instructions. It is empty if there are no sources.
    pub fn instructions(&self) -> String {
        let listed = self.granted.iter().map(|granted| {
            let Configured { name, description, .. } = &*granted.configured;
            match (granted.operations(), description) {
                (Err(_), _) => format!("- {name}: not available now\n"),
                (_, Some(description)) => format!("- {name}: {description}\n"),
                (_, None) => format!("- {name}\n"),
            }
        });
        let listed: String = listed.collect();
        if listed.is_empty() { listed } else { format!("\n{INSTRUCTIONS}\n{listed}") }
    }

    /// Each request has a budget of its own, and tries again what was down.
    pub fn renew(&self) {
        let mut ledger = self.ledger.lock();
        ledger.spent = 0;
        ledger.gaps.clear();
    }

    /// For a checkpoint.
    pub fn ledger(&self) -> Ledger {
        self.ledger.lock().clone()
    }

    /// Whether it has read what is for members only, and so whatever its model has said since is.
    pub fn is_confidential(&self) -> bool {
        self.ledger.lock().readers > Role::ANYONE
    }

    /// What could not be read.
    pub fn gaps(&self) -> Vec<String> {
        let denied =
            self.denied.iter().map(|name| format!("{name} was not read: it takes a higher role"));
        self.ledger.lock().gaps.iter().cloned().chain(denied).collect()
    }

    /// The gaps that are about something that was asked for.
    pub fn failures(&self) -> Vec<String> {
        self.ledger.lock().gaps.iter().cloned().collect()
    }

    /// Jira, if this session may read it. An error says why one that is configured cannot be used.
    pub fn jira(&self) -> Option<Result<&Jira>> {
        let sources = self.sources.as_ref()?;
        let configured = sources.all.iter().find(|configured| configured.is_jira())?;
        if self.denied.contains(&configured.name) {
            return Some(Err(anyhow::anyhow!("Jira takes a higher role")));
        }
        self.granted.iter().find(|it| Arc::ptr_eq(&it.configured, configured))?;
        configured.source().map(|_| sources.jira()).transpose()
    }

    pub fn names(&self) -> Vec<&str> {
        self.granted.iter().map(|granted| &*granted.configured.name).collect()
    }

    /// What was shown to the model under a name such as `S1`.
    pub fn record(&self, name: &str) -> Option<Record> {
        self.ledger.lock().find(name).cloned()
    }

    fn budget(&self) -> usize {
        self.sources.as_ref().map_or(0, |it| it.tokens.saturating_mul(ledger::BYTES_PER_TOKEN))
    }
}
