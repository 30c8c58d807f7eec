//! What the host asks of the guest, and what the guest answers.
//!
//! The two are always built together, so this format has no versions.

#![allow(dead_code, reason = "each side writes what the other reads")]

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

/// The opening of a stream from the host.
pub enum Request {
    /// Answered with the image's PATH.
    Hello,
    /// Takes standard input, up to an empty message, and is answered with [`Reply`]s.
    Run(Launch),
    /// Kills the job of that stream, or every process.
    Kill { job: Option<u32>, limit: Option<Limit> },
    /// Answered with an empty message if the port is open, and then carries the connection.
    Connect { port: u16 },
    /// Answered with a new port. Each connection to it opens a stream, with the port as opening.
    Listen,
}

pub struct Launch {
    pub dir: OsString,
    pub argv: Vec<OsString>,
    /// Each is `NAME=value`.
    pub env: Vec<OsString>,
    pub streams: Streams,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Streams {
    /// Standard error joins standard output, which keeps their order.
    Merged,
    Apart,
    /// The host's own three streams, which the guest was given as descriptors 3, 4 and 5.
    Inherited,
}

/// Something that a task can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Processes,
    Disk,
    Output,
}

pub enum Reply<'a> {
    Stdout(&'a [u8]),
    Stderr(&'a [u8]),
    Exited { code: u8, limit: Option<Limit> },
    NotStarted(&'a [u8]),
}

impl Request {
    /// A tag, then fields that each end in NUL. No argument or variable can hold one.
    pub fn encode(self) -> Vec<u8> {
        let text = |number: usize| OsString::from(number.to_string());
        let (tag, fields) = match self {
            Self::Hello => (b'h', vec![]),
            Self::Run(Launch { dir, argv, env, streams }) => {
                (b'r', [vec![text(streams as usize), text(argv.len()), dir], argv, env].concat())
            }
            Self::Kill { job, limit } => {
                (b'k', vec![text(job.unwrap_or(0) as usize), text(Limit::code(limit).into())])
            }
            Self::Connect { port } => (b'c', vec![text(port.into())]),
            Self::Listen => (b'l', vec![]),
        };
        let fields = fields.into_iter().flat_map(|field| field.into_vec().into_iter().chain([0]));
        [tag].into_iter().chain(fields).collect()
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (tag, fields) = bytes.split_first()?;
        let fields = fields.split_inclusive(|&byte| byte == 0);
        let mut fields = fields.map(|field| OsString::from_vec(field[..field.len() - 1].to_vec()));
        let mut number = || fields.next()?.to_str()?.parse::<usize>().ok();
        Some(match tag {
            b'h' => Self::Hello,
            b'r' => {
                let streams =
                    *[Streams::Merged, Streams::Apart, Streams::Inherited].get(number()?)?;
                let (count, dir) = (number()?, fields.next()?);
                let argv = fields.by_ref().take(count).collect();
                Self::Run(Launch { dir, argv, env: fields.collect(), streams })
            }
            b'k' => Self::Kill {
                job: Some(number()? as u32).filter(|&job| job != 0),
                limit: Limit::from_code(number()? as u8),
            },
            b'c' => Self::Connect { port: number()? as u16 },
            b'l' => Self::Listen,
            _ => return None,
        })
    }
}

impl<'a> Reply<'a> {
    pub fn encode(&self) -> Vec<u8> {
        match *self {
            Self::Stdout(bytes) => [b"1", bytes].concat(),
            Self::Stderr(bytes) => [b"2", bytes].concat(),
            Self::Exited { code, limit } => vec![b'x', code, Limit::code(limit)],
            Self::NotStarted(reason) => [b"n", reason].concat(),
        }
    }

    pub fn decode(bytes: &'a [u8]) -> Option<Self> {
        Some(match bytes {
            [b'1', bytes @ ..] => Self::Stdout(bytes),
            [b'2', bytes @ ..] => Self::Stderr(bytes),
            &[b'x', code, limit] => Self::Exited { code, limit: Limit::from_code(limit) },
            [b'n', reason @ ..] => Self::NotStarted(reason),
            _ => return None,
        })
    }
}

impl Limit {
    pub const ALL: [Self; 5] =
        [Self::Time, Self::Memory, Self::Processes, Self::Disk, Self::Output];

    fn code(limit: Option<Self>) -> u8 {
        limit.map_or(u8::MAX, |limit| limit as u8)
    }

    fn from_code(code: u8) -> Option<Self> {
        Self::ALL.get(usize::from(code)).copied()
    }
}
