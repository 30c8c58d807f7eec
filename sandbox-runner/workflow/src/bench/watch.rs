//! Following a long command: stopping it in time, and showing its output as it comes.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use reflex_sandbox::Session;

const POLL: Duration = Duration::from_millis(50);
const PIECE_INTERVAL: Duration = Duration::from_millis(250);
const PIECE_BYTES: usize = 16 << 10;
/// Of one command the timeline gets this much as it comes, and then only the end.
const LIVE_BYTES: usize = 48 << 10;
const MAX_LIVE_PIECES: usize = 200;

/// Does `work` in `session`. `hear` gets what it passes on, or else nothing, many times a second.
/// An error from `hear` ends the session's processes; its patches can still be taken.
pub(crate) fn watch<T: Send>(
    session: &Session,
    work: impl FnOnce(&dyn Fn(&[u8])) -> T + Send,
    mut hear: impl FnMut(&[u8]) -> Result<()>,
) -> Result<T> {
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(16);
        let worker = scope.spawn(move || work(&|bytes| drop(sender.send(bytes.to_vec()))));
        let heard = loop {
            let bytes = match receiver.recv_timeout(POLL) {
                Err(RecvTimeoutError::Disconnected) => break Ok(()),
                received => received.unwrap_or_default(),
            };
            if let Err(error) = hear(&bytes) {
                session.stop();
                break Err(error);
            }
        };
        drop(receiver);
        let value = reflex_git::joined(worker);
        heard.map(|()| value)
    })
}

/// Puts a command's output on the timeline in few pieces, however much it prints.
pub(super) struct Console<'a> {
    show: &'a dyn Fn(&str),
    held: Vec<u8>,
    shown_bytes: usize,
    pieces: usize,
    left_out: usize,
    last_piece: Instant,
}

impl<'a> Console<'a> {
    pub fn new(show: &'a dyn Fn(&str)) -> Self {
        let last_piece = Instant::now();
        Self { show, held: Vec::new(), shown_bytes: 0, pieces: 0, left_out: 0, last_piece }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.held.extend_from_slice(bytes);
        let is_due = self.last_piece.elapsed() >= PIECE_INTERVAL;
        while self.is_live() && (is_due || self.held.len() >= PIECE_BYTES) {
            // A character may be cut in two, and its other half is yet to come.
            let piece = &self.held[..self.held.len().min(PIECE_BYTES)];
            let unfinished = piece.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
            if piece.len() == unfinished {
                break;
            }
            self.show_first(piece.len() - unfinished);
        }
        let excess = self.held.len().saturating_sub(PIECE_BYTES);
        self.left_out += self.held.drain(..excess).len();
    }

    pub fn finish(mut self) {
        if self.left_out > 0 {
            (self.show)(&format!("\n[{} bytes left out]\n", self.left_out));
        }
        if !self.held.is_empty() {
            self.show_first(self.held.len());
        }
    }

    fn is_live(&self) -> bool {
        self.shown_bytes < LIVE_BYTES && self.pieces < MAX_LIVE_PIECES
    }

    fn show_first(&mut self, bytes: usize) {
        (self.show)(&String::from_utf8_lossy(self.held.drain(..bytes).as_slice()));
        self.shown_bytes += bytes;
        self.pieces += 1;
        self.last_piece = Instant::now();
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    fn pieces(output: &str, chunk: usize) -> Vec<String> {
        let pieces = RefCell::new(Vec::new());
        let show = |piece: &str| pieces.borrow_mut().push(piece.to_owned());
        let mut console = Console::new(&show);
        output.as_bytes().chunks(chunk).for_each(|bytes| console.push(bytes));
        console.finish();
        pieces.take()
    }

    #[test]
    fn no_character_is_cut() {
        let output = "€".repeat(PIECE_BYTES);
        assert_eq!(pieces(&output, 1000).concat(), output);
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end() {
        let shown = pieces(&format!("start{}end", "x".repeat(10 << 20)), 4096).concat();
        assert!(shown.starts_with("start") && shown.ends_with("end"));
        assert!(shown.contains("bytes left out") && shown.len() < LIVE_BYTES + 3 * PIECE_BYTES);
    }
}
