//! Process 1 of every sandbox: it starts commands, carries connections and watches limits.
//!
//! `build.rs` compiles it to one static file, which runs in any image. It takes orders on its
//! standard input and exits when that closes, which makes the kernel end every other process.

mod jobs;
#[path = "../src/link/mod.rs"]
mod link;
mod sys;
mod usage;

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::{env, process, thread};

use jobs::Jobs;
use link::message::Request;
use link::{Connection, Link, Side, Stream};
use usage::Allowance;

fn main() -> io::Result<()> {
    // Anywhere else, killing "every process" would reach the user's own.
    if process::id() != 1 {
        return Err(io::Error::other("the guest runs only as process 1 of a sandbox"));
    }
    sys::forbid_inspection()?;
    let allowance = Allowance::from_args().ok_or(io::ErrorKind::InvalidInput)?;
    let jobs = Jobs::start(allowance);
    let link = Link::new(Side::Guest, File::from(io::stdout().as_fd().try_clone_to_owned()?));
    link.serve(io::stdin().lock(), |stream, opening| match Request::decode(&opening) {
        // Here, not in a thread, so that a kill finds every job that was asked for before it.
        Some(Request::Run(launch)) => jobs.run(launch, stream),
        Some(Request::Kill { job, limit }) => jobs.kill(job, limit),
        Some(Request::Hello) => {
            let _ = stream.send(env::var_os("PATH").unwrap_or_default().as_bytes());
        }
        Some(Request::Connect { port }) => drop(thread::spawn(move || connect(port, stream))),
        Some(Request::Listen) => {
            let link = link.clone();
            thread::spawn(move || listen(&link, stream));
        }
        None => {}
    });
    Ok(())
}

fn connect(port: u16, stream: Stream) -> io::Result<()> {
    let loopback: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    let socket = TcpStream::connect(&loopback[..])?;
    stream.send(&[])?;
    Connection::new(stream).bridge(&socket);
    Ok(())
}

fn listen(link: &Link, asker: Stream) -> io::Result<()> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let port = listener.local_addr()?.port().to_le_bytes();
    asker.send(&port)?;
    drop(asker);
    for socket in listener.incoming().flatten() {
        if let Ok(stream) = link.open(&port) {
            thread::spawn(move || Connection::new(stream).bridge(&socket));
        }
    }
    Ok(())
}
