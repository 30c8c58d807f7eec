//! A provider's stand-in for a program that must not hold the key.
//!
//! It takes nothing but requests for a reply from the configured model, adds the key, and counts
//! them against the budget. A reply is passed on once it is whole, so retries and errors are as in
//! Reflex's own loop, and nothing else that the provider says reaches the program.

mod request;

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::json;

use self::request::Admitted;
use crate::protocol::Stop;
use crate::transport::{Fault, Outgoing};
use crate::{Activity, Budget, Error, Failure, Halt, Model, Spent, Supervisor, Usage};

/// So many turns at most can be under way when the budget runs out.
const MAX_AT_ONCE: u32 = 8;
const MAX_CONNECTIONS: u32 = 16;
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";

pub struct Relay {
    model: Model,
    budget: Budget,
    redact: Box<dyn Fn(&str) -> String + Send + Sync>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    spent: Spent,
    connections: u32,
    under_way: u32,
    is_closed: bool,
    news: News,
    /// A fault that the program may get over.
    setback: Option<Error>,
}

/// What has happened since the last look.
#[derive(Default)]
pub struct News {
    pub spent: Spent,
    /// Each with its reason and its wait.
    pub retries: Vec<(String, Duration)>,
    /// Why the work cannot go on.
    pub stop: Option<Error>,
}

impl Relay {
    /// `spent` is what has gone from `budget` already. Each request goes through `redact`.
    pub fn new(
        model: &Model,
        budget: Budget,
        spent: Spent,
        redact: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Self {
        Self {
            model: model.clone(),
            budget,
            redact: Box::new(redact),
            state: Mutex::new(State { spent, ..State::default() }),
        }
    }

    /// Answers one HTTP request.
    pub fn serve(&self, mut connection: impl Read + Write) {
        let is_welcome = {
            let mut state = self.state.lock();
            state.connections += 1;
            state.connections <= MAX_CONNECTIONS
        };
        // A program that has hung up needs no answer.
        let _ = match is_welcome.then(|| request::read(&mut connection, &self.model)) {
            None => refuse(&mut connection, 429, "too many requests at once"),
            Some(Ok(request)) => self.pass_on(&request, &mut connection),
            Some(Err((status, reason))) => refuse(&mut connection, status, &reason),
        };
        self.state.lock().connections -= 1;
    }

    pub fn news(&self) -> News {
        std::mem::take(&mut self.state.lock().news)
    }

    /// Hangs up on the provider and takes no more. Returns the last request's fault, if it had one.
    pub fn close(&self) -> Option<Error> {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.setback.take()
    }

    fn pass_on(&self, request: &Admitted, connection: &mut impl Write) -> io::Result<()> {
        if let Err((status, reason)) = self.admit() {
            return refuse(connection, status, reason);
        }
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            // It goes on if the program hangs up, since the provider charges all the same.
            scope.spawn(move || sender.send(self.exchange(request)));
            let mut head = STREAM_HEAD;
            loop {
                match receiver.recv_timeout(KEEP_ALIVE) {
                    Ok(Ok(stream)) => return write!(connection, "{head}{stream}"),
                    Ok(Err(reason)) if !head.is_empty() => return refuse(connection, 400, &reason),
                    Ok(Err(_)) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                    Err(RecvTimeoutError::Timeout) => write!(connection, "{head}: waiting\n\n")?,
                }
                head = "";
            }
        })
    }

    fn admit(&self) -> Result<(), (u16, &'static str)> {
        let mut state = self.state.lock();
        let committed = Spent { turns: state.spent.turns + state.under_way, ..state.spent };
        if state.is_closed {
            Err((400, "the work has ended"))
        } else if let Some(limit) = self.budget.reached_by(&committed) {
            state.news.stop.get_or_insert(Error::OverBudget(limit));
            Err((400, "the budget is used up"))
        } else if state.under_way == MAX_AT_ONCE {
            Err((429, "too many requests at once"))
        } else {
            state.under_way += 1;
            Ok(())
        }
    }

    /// The reply's stream of events, or why there is none.
    fn exchange(&self, Admitted { body, headers }: &Admitted) -> Result<String, String> {
        let Model { endpoint, protocol, options, .. } = &self.model;
        let body = &(self.redact)(body);
        let outgoing = Outgoing { protocol: *protocol, body, relayed: Some(headers) };
        let halt = Halt::new(self, &self.budget, &Spent::default());
        let outcome = endpoint.exchange(&outgoing, &halt);

        let mut state = self.state.lock();
        state.under_way -= 1;
        let (received, stream) = match outcome.map_err(|halted| halted.to_string())? {
            Ok(reply) => reply,
            Err(Fault { failure, detail, .. }) => {
                let error = self.model.failed(failure, &detail);
                // A program makes room by itself when it hears that the context is full.
                match failure {
                    Failure::ContextFull => state.setback = Some(error),
                    _ => drop(state.news.stop.get_or_insert(error)),
                }
                return Err(endpoint.redact(&detail));
            }
        };
        let reported = received.usage.filter(|usage| usage.total() > 0);
        let usage = reported.unwrap_or_else(|| Usage::reckoned(body.len(), received.text.len()));
        let spent = Spent::on_turn(usage, reported.is_none(), options.price);
        state.spent += spent;
        state.news.spent += spent;
        state.setback = None;
        if let Stop::Refused(reason) = &received.stop {
            state.news.stop.get_or_insert(self.model.failed(Failure::Refused, reason));
        }
        Ok(endpoint.redact_reply(&String::from_utf8_lossy(&stream)))
    }
}

impl Supervisor for Relay {
    fn is_cancelled(&self) -> bool {
        self.state.lock().is_closed
    }

    fn hear(&self, activity: Activity) {
        if let Activity::Retrying { reason, wait } = activity {
            self.state.lock().news.retries.push((reason.to_owned(), wait));
        }
    }
}

/// In a shape that both makers' clients read.
fn refuse(connection: &mut impl Write, status: u16, reason: &str) -> io::Result<()> {
    let error = json!({ "type": "invalid_request_error", "message": reason });
    let body = json!({ "type": "error", "error": error }).to_string();
    let head = format!(
        "HTTP/1.1 {status} Refused\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\
         connection: close\r\n\r\n",
        body.len()
    );
    connection.write_all((head + &body).as_bytes())
}
