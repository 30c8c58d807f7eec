//! Finding the port on which an application has begun to answer.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_sandbox::{Connection, RunningService, Session, Task};

use super::Application;

/// An API often answers before the server of the pages does.
const WAIT_FOR_A_PAGE: Duration = Duration::from_secs(5);
const MAX_HEAD_BYTES: u64 = 64 << 10;
const LISTENING: &str = "0A";

enum Answer {
    Page,
    Other,
}

/// The port, or else what went wrong. The `taken` ports are other programs'.
pub fn wait(
    session: &Session,
    service: &RunningService,
    application: &Application,
    taken: &BTreeSet<u16>,
) -> Result<Result<u16, String>> {
    let Application { port: declared, time_limit, .. } = *application;
    if let Some(port) = declared.filter(|port| taken.contains(port)) {
        return Ok(Err(format!("needs port {port}, which is taken")));
    }
    let (started, (answer, answers)) = (Instant::now(), mpsc::channel());
    let (mut asked, mut second_best) = (BTreeSet::new(), None);
    while service.is_running() && started.elapsed() < time_limit {
        let ports = match declared {
            Some(port) => BTreeSet::from([port]),
            None => &listening(session)? - taken,
        };
        for port in &ports - &asked {
            let Ok(connection) = session.connect(port) else { continue };
            asked.insert(port);
            // The first page may take long to compile, and some ports never answer.
            let answer = answer.clone();
            thread::spawn(move || answer.send((port, ask(connection, port))).ok());
        }
        let pause =
            (started.elapsed() / 30).clamp(Duration::from_millis(10), Duration::from_millis(250));
        match answers.recv_timeout(pause) {
            Ok((port, Some(Answer::Other))) if declared.is_none() => {
                second_best = second_best.or(Some((port, Instant::now())));
            }
            Ok((port, Some(_))) => return Ok(Ok(port)),
            Ok((port, None)) => {
                asked.remove(&port);
                thread::sleep(pause);
            }
            Err(_) => {}
        }
        if let Some((port, _)) = second_best.filter(|(_, at)| at.elapsed() > WAIT_FOR_A_PAGE) {
            return Ok(Ok(port));
        }
    }
    if !service.is_running() {
        return Ok(Err("ended before it was ready".to_owned()));
    }
    let open: Vec<_> = listening(session)?.difference(taken).map(u16::to_string).collect();
    let open = if open.is_empty() { "no port".to_owned() } else { open.join(", ") };
    let place = declared.map(|port| format!(" on port {port}")).unwrap_or_default();
    Ok(Err(format!("served nothing{place} in {} s, and listens on {open}", time_limit.as_secs())))
}

pub fn listening(session: &Session) -> Result<BTreeSet<u16>> {
    let tables = session.run(&Task::shell("cat /proc/net/tcp /proc/net/tcp6"))?.output;
    let port = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, ..] => u16::from_str_radix(local.rsplit(':').next()?, 16).ok(),
        _ => None,
    };
    Ok(tables.lines().filter_map(port).collect())
}

/// Nothing, if it does not speak HTTP or says that it is not ready.
fn ask(mut connection: Connection, port: u16) -> Option<Answer> {
    let headers = format!("Host: localhost:{port}\r\nAccept: text/html\r\nConnection: close");
    connection.write_all(format!("GET / HTTP/1.1\r\n{headers}\r\n\r\n").as_bytes()).ok()?;
    let lines = BufReader::new(connection.take(MAX_HEAD_BYTES)).lines().map_while(Result::ok);
    let mut head = lines.take_while(|line| !line.is_empty()).map(|line| line.to_lowercase());
    let status: u16 = head.next()?.strip_prefix("http/")?.split(' ').nth(1)?.parse().ok()?;
    let is_html = head.any(|line| line.starts_with("content-type:") && line.contains("html"));
    match status {
        502..=504 => None,
        300..400 => Some(Answer::Page),
        200..300 if is_html => Some(Answer::Page),
        _ => Some(Answer::Other),
    }
}
