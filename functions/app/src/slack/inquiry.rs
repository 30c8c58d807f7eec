//! The commands that start nothing. Only whoever gave one sees its answer, which is Markdown.

use reflex_schema::{RuleQuery, RuleStatus, Session, SessionKind, SessionQuery, markdown_text};

use super::{Connection, linking};
use crate::access::{Account, Action, Principal};
use crate::{App, Result, rules, sessions, text};

const MAX_SESSIONS: u32 = 10;
const MAX_RULES: u32 = 20;
const MAX_STATEMENT_CHARS: usize = 200;

#[derive(Debug, PartialEq, Eq)]
pub enum Inquiry<'a> {
    Help,
    Status,
    /// Of one repository, or of all.
    Rules(Option<&'a str>),
    Link(Option<&'a str>),
}

impl<'a> Inquiry<'a> {
    /// "link the docs from the footer" is a request.
    pub fn parse(words: &'a str) -> Option<Self> {
        let mut words = words.trim_matches('`').split_whitespace();
        let (first, argument) = (words.next().unwrap_or("help"), words.next());
        let first = first.trim_end_matches(['?', '!', '.']).to_lowercase();
        match (&*first, argument, words.next()) {
            ("help", None, _) => Some(Self::Help),
            ("status", None, _) => Some(Self::Status),
            ("rules", _, None) => {
                Some(Self::Rules(argument.map(|it| it.trim_start_matches("repo:"))))
            }
            ("link", _, None) => Some(Self::Link(argument.map(|it| it.trim_matches('`')))),
            _ => None,
        }
    }

    pub async fn answer(self, app: &App, slack: &Connection, account: &Account) -> Result<String> {
        let reader = async { linking::holder(app, slack, account).await?.may(Action::Read) };
        match self {
            Self::Help => Ok(help(app, &slack.handle)),
            Self::Link(None) => Ok(linking::how_to(app)),
            Self::Link(Some(code)) => linking::redeem(app, account, code).await,
            Self::Status => status(app, &reader.await?).await,
            Self::Rules(repository) => in_force(app, &reader.await?, repository).await,
        }
    }
}

fn help(app: &App, handle: &str) -> String {
    let words = SessionKind::WORDS.iter().map(|(word, _)| format!("`{word}`"));
    format!(
        "**Start a session** with {}, or just say what you need:\n\
         - `/reflex build add gift cards to checkout`\n\
         - `/reflex triage repo:shop refunds time out since Monday`\n\
         - `@{handle} fix this`, in a thread, which Reflex then reads\n\n\
         **In its thread**, reply to go on, or say `approve`, `reject`, `cancel` or `retry`. \
         Reflex skips a reply that starts with `aside:` or with someone's name.\n\n\
         **Only you see** `/reflex status`, `/reflex rules [REPOSITORY]` and `/reflex cancel [SESSION]`.\n\n\
         **New here?** {}",
        words.collect::<Vec<_>>().join(", "),
        linking::how_to(app),
    )
}

async fn status(app: &App, member: &Principal) -> Result<String> {
    let (created_by, limit) = (Some(member.id.clone()), Some(MAX_SESSIONS));
    let query = SessionQuery { created_by, limit, ..Default::default() };
    let sessions = sessions::search::find(app, member, query).await?.sessions;
    if sessions.is_empty() {
        return Ok("You have started no session. Try `/reflex help`.".into());
    }
    let line = |Session { id, title, status, .. }: &Session| {
        let place = app.session_link(id).map_or(format!("`{id}`"), |link| format!("<{link}>"));
        format!("- **{status:?}** {}\n  {place}\n", markdown_text(title))
    };
    Ok(format!("Your latest sessions:\n{}", sessions.iter().map(line).collect::<String>()))
}

async fn in_force(app: &App, member: &Principal, repository: Option<&str>) -> Result<String> {
    let mut answer = String::new();
    for (status, title) in
        [(RuleStatus::Merged, "In force"), (RuleStatus::Approved, "Approved, not yet merged")]
    {
        let (repository, limit) = (repository.map(str::to_owned), Some(MAX_RULES));
        let query = RuleQuery { repository, status: Some(status), limit, ..Default::default() };
        let page = rules::find(app, member, query).await?;
        if !page.rules.is_empty() {
            answer += &format!("\n### {title}\n");
        }
        for rule in &page.rules {
            let statement = markdown_text(&text::shorten(&rule.statement, MAX_STATEMENT_CHARS));
            answer += &format!("- {statement} ({})\n", markdown_text(&rule.repository_name));
        }
        if page.next.is_some() {
            answer += "- Older ones are on Reflex's Memory page.\n";
        }
    }
    Ok(if answer.is_empty() { "No rule has been approved in Reflex yet.".into() } else { answer })
}

#[cfg(test)]
mod tests {
    use super::Inquiry;

    #[test]
    fn a_sentence_is_no_inquiry() {
        assert_eq!(Inquiry::parse(""), Some(Inquiry::Help));
        assert_eq!(Inquiry::parse("Rules repo:shop"), Some(Inquiry::Rules(Some("shop"))));
        assert_eq!(Inquiry::parse("link the docs"), None);
        assert_eq!(Inquiry::parse("help me"), None);
    }
}
