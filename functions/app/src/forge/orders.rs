//! The commands that are about a pull request itself, and about no session.

use reflex_schema::{NewSession, Task};

use super::heads::Head;
use super::lessons;
use crate::access::Principal;
use crate::outbox::Attempt;
use crate::threads::Place;
use crate::{Result, sessions};

#[derive(Debug, PartialEq, Eq)]
pub enum Order {
    /// Checks it again. With a commit's id, a fork's code may run.
    Check,
    /// Takes these rules out of the lessons' pull request.
    Drop(Vec<String>),
}

impl Order {
    /// "check the rounding" is a request.
    pub fn parse(words: &str) -> Option<Self> {
        let words = words.split(|c: char| c.is_whitespace() || "`,.".contains(c));
        let mut words = words.filter(|word| !word.is_empty());
        let is_commit = |word: &str| word.len() >= 7 && word.chars().all(|c| c.is_ascii_hexdigit());
        match &*words.next()?.to_lowercase() {
            "check" => words.all(is_commit).then_some(Self::Check),
            "drop" => Some(Self::Drop(words.map(str::to_owned).collect())),
            _ => None,
        }
    }

    /// Says whether it was meant as an order here, and so has been carried out.
    pub async fn carry_out(
        self,
        head: &Head<'_>,
        attempt: &Attempt,
        member: &Principal,
        (place, words): (&Place, &str),
    ) -> Result<bool> {
        let app = head.remote.client.app;
        let settle = attempt.settle(app.now());
        match self {
            Self::Check => {
                app.batch([settle, head.vouch(member, words)?, head.check_again()].concat())
                    .await?;
            }
            Self::Drop(without) => {
                let Some(mut dropping) = lessons::dropping(head, &without).await? else {
                    return Ok(false);
                };
                let detail = without.join(", ");
                dropping.push(app.audit(member, "lessons.dropped", &head.repository.name, &detail));
                let new = NewSession::on(&head.repository.id, Task::TendLessons { without });
                let also = |id: &str| [settle, dropping, place.join(id, app.now())].concat();
                sessions::start(app, member, new, also).await?;
            }
        }
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::Order;

    #[test]
    fn an_order_is_told_from_a_request() {
        assert_eq!(Order::parse("Check `0123abcd`."), Some(Order::Check));
        assert_eq!(Order::parse("check the rounding"), None);
        assert_eq!(
            Order::parse("drop a-b, `c`"),
            Some(Order::Drop(vec!["a-b".into(), "c".into()]))
        );
    }
}
