//! A stream that carries a TCP connection. An empty message ends one direction.

use std::io::{self, BufReader, Cursor, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::{CHUNK, Stream};

/// A TCP connection with one end in a sandbox.
pub struct Connection {
    stream: Arc<Stream>,
    unread: Cursor<Vec<u8>>,
    ended: bool,
}

impl Connection {
    pub(crate) fn new(stream: impl Into<Arc<Stream>>) -> Self {
        Self { stream: stream.into(), unread: Cursor::default(), ended: false }
    }

    /// Passes bytes both ways until both directions have ended.
    pub fn bridge(self, socket: &TcpStream) {
        self.bridge_with(socket, |from, mut to| io::copy(from, &mut to).map(drop));
    }

    /// As [`Self::bridge`], with `forward` deciding what reaches the socket.
    pub(crate) fn bridge_with(
        mut self,
        socket: &TcpStream,
        forward: impl FnOnce(&mut Self, &TcpStream) -> io::Result<()>,
    ) {
        let _ = socket.set_nodelay(true);
        let stream = self.stream.clone();
        let one_ended = AtomicBool::new(false);
        let end_direction = |copied: io::Result<()>| {
            if one_ended.swap(true, Ordering::AcqRel) || copied.is_err() {
                stream.close();
            }
        };
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut back = Self::new(stream.clone());
                let copied = io::copy(&mut BufReader::with_capacity(CHUNK, socket), &mut back);
                end_direction(copied.and_then(|_| stream.send(&[])));
            });
            end_direction(forward(&mut self, socket));
            while !self.ended && stream.receive().is_some_and(|message| !message.is_empty()) {}
            let _ = socket.shutdown(Shutdown::Write);
            while stream.receive().is_some() {}
            let _ = socket.shutdown(Shutdown::Both);
        });
    }
}

impl Read for Connection {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.ended && self.unread.position() == self.unread.get_ref().len() as u64 {
            let message = self.stream.receive().unwrap_or_default();
            self.ended = message.is_empty();
            self.unread = Cursor::new(message);
        }
        self.unread.read(buffer)
    }
}

impl Write for Connection {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK)];
        if !chunk.is_empty() {
            self.stream.send(chunk)?;
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
