//! TCP between the host and the sandbox's own loopback, carried over the link.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::Session;
use crate::Result;
use crate::link::message::Request;
use crate::link::{CHUNK, Connection, Link, Stream, lock};

const ANSWER_PATIENCE: Duration = Duration::from_secs(10);

/// What serves each port that the guest listens on for the host.
pub type Listeners = Arc<Mutex<HashMap<u16, Arc<dyn Fn(Connection) + Send + Sync>>>>;

/// A port of the host's loopback that leads into a sandbox, until this is dropped.
pub struct Forward {
    pub address: SocketAddr,
    open: Option<Arc<()>>,
}

/// A port inside a sandbox, for as long as that runs. Only who holds this can reach it.
#[derive(Clone)]
pub struct Port {
    link: Link,
    number: u16,
}

impl Port {
    /// A connection to it, as a socket that can be polled. It ends with either direction.
    pub fn open(&self) -> io::Result<UnixStream> {
        let stream = Arc::new(open(&self.link, self.number)?);
        let (ours, theirs) = UnixStream::pair()?;
        let (back, mut inside) = (ours.try_clone()?, Connection::new(stream.clone()));
        thread::Builder::new().spawn(move || {
            let mut inside = Connection::new(stream.clone());
            let _ = io::copy(&mut BufReader::with_capacity(CHUNK, &ours), &mut inside);
            stream.close();
        })?;
        thread::Builder::new().spawn(move || {
            let _ = io::copy(&mut BufReader::with_capacity(CHUNK, &mut inside), &mut &back);
            let _ = back.shutdown(Shutdown::Both);
        })?;
        Ok(theirs)
    }
}

impl Session {
    pub fn port(&self, number: u16) -> Port {
        Port { link: self.guest.link.clone(), number }
    }

    /// Connects to `port` inside.
    pub fn connect(&self, port: u16) -> io::Result<Connection> {
        connect(&self.guest.link, port)
    }

    /// Lets this machine's programs, of any user, reach `port` inside.
    pub fn forward(&self, port: u16) -> io::Result<Forward> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (address, open) = (listener.local_addr()?, Arc::new(()));
        let (link, wanted) = (self.guest.link.clone(), Arc::downgrade(&open));
        thread::spawn(move || {
            for socket in listener.incoming().flatten().take_while(|_| wanted.strong_count() > 0) {
                let link = link.clone();
                thread::spawn(move || connect(&link, port).map(|inside| inside.bridge(&socket)));
            }
        });
        Ok(Forward { address, open: Some(open) })
    }

    /// Opens a port inside, and hands each connection to it to `serve` in a thread of its own.
    /// This is how a task reaches something that holds a credential without holding it too.
    pub fn serve(&self, serve: impl Fn(Connection) + Send + Sync + 'static) -> Result<u16> {
        let answer = self.guest.ask(Request::Listen)?.receive_within(ANSWER_PATIENCE).ok();
        let port = answer.and_then(|bytes| read_port(&bytes)).ok_or_else(|| self.guest.ended())?;
        lock(&self.listeners).insert(port, Arc::new(serve));
        Ok(port)
    }
}

impl Drop for Forward {
    fn drop(&mut self) {
        self.open.take();
        // Wakes the listener, which then sees that it is no longer wanted.
        let _ = TcpStream::connect(self.address);
    }
}

pub fn accept(listeners: &Listeners, stream: Stream, port: &[u8]) {
    if let Some(serve) = read_port(port).and_then(|port| lock(listeners).get(&port).cloned()) {
        thread::spawn(move || serve(Connection::new(stream)));
    }
}

fn connect(link: &Link, port: u16) -> io::Result<Connection> {
    open(link, port).map(Connection::new)
}

fn open(link: &Link, port: u16) -> io::Result<Stream> {
    let stream = link.open(&Request::Connect { port }.encode())?;
    stream.receive_within(ANSWER_PATIENCE).map_err(|_| io::ErrorKind::ConnectionRefused)?;
    Ok(stream)
}

fn read_port(bytes: &[u8]) -> Option<u16> {
    bytes.try_into().ok().map(u16::from_le_bytes)
}
