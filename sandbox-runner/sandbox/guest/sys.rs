//! The system calls that the standard library lacks, for 64-bit Linux.

#![allow(unsafe_code, reason = "the guest is built without dependencies")]

use std::ffi::{CString, c_char, c_int, c_short, c_ulong};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

pub const SIGKILL: c_int = 9;
pub const SIGXFSZ: c_int = 25;
pub const RLIMIT_FSIZE: c_int = 1;
pub const RLIMIT_CORE: c_int = 4;
pub const RLIMIT_NPROC: c_int = 6;

#[repr(C)]
struct PollFd {
    fd: c_int,
    events: c_short,
    returned: c_short,
}

// `siginfo_t` and `struct statvfs` both fit in sixteen words.
unsafe extern "C" {
    safe fn kill(pid: c_int, signal: c_int) -> c_int;
    safe fn waitpid(pid: c_int, status: &mut c_int, options: c_int) -> c_int;
    safe fn waitid(kind: c_int, id: u32, info: &mut [u64; 16], options: c_int) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    safe fn setrlimit(resource: c_int, limits: &[u64; 2]) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn poll(fds: *mut PollFd, count: c_ulong, timeout: c_int) -> c_int;
    fn statvfs(path: *const c_char, about: &mut [u64; 16]) -> c_int;
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Keeps the task, which runs as the same user, from tracing this process or opening its pipes.
pub fn forbid_inspection() -> io::Result<()> {
    const PR_SET_DUMPABLE: c_int = 4;
    // SAFETY: this option takes one number.
    checked(unsafe { prctl(PR_SET_DUMPABLE, 0 as c_ulong) }).map(drop)
}

/// Descriptors 3, 4 and 5, moved to where commands do not inherit them by accident.
pub fn take_host_streams() -> io::Result<[OwnedFd; 3]> {
    // SAFETY: called once, at the start, when the host says that it passed these three.
    let [a, b, c] = [3, 4, 5].map(|fd| unsafe { OwnedFd::from_raw_fd(fd) });
    Ok([a.try_clone()?, b.try_clone()?, c.try_clone()?])
}

pub fn kill_group(leader: u32) {
    kill(-(leader as c_int), SIGKILL);
}

pub fn group_exists(leader: u32) -> bool {
    kill(-(leader as c_int), 0) == 0
}

/// Every process of the sandbox but this one.
pub fn kill_all() {
    kill(-1, SIGKILL);
}

/// Waits until a child has ended, and leaves it to be reaped. Fails at once if there is none.
pub fn wait_for_child() -> io::Result<()> {
    const WEXITED_WNOWAIT: c_int = 4 | 0x0100_0000;
    checked(waitid(0, 0, &mut [0; 16], WEXITED_WNOWAIT)).map(drop)
}

pub fn reap() -> Option<(u32, ExitStatus)> {
    const WNOHANG: c_int = 1;
    let mut status = 0;
    let pid = waitpid(-1, &mut status, WNOHANG);
    (pid > 0).then(|| (pid as u32, ExitStatus::from_raw(status)))
}

/// Waits until one of the two can be read, and says which can.
pub fn wait_readable(fds: [BorrowedFd; 2]) -> io::Result<[bool; 2]> {
    const POLLIN: c_short = 1;
    let mut fds = fds.map(|fd| PollFd { fd: fd.as_raw_fd(), events: POLLIN, returned: 0 });
    // SAFETY: the array has the two entries that it is said to have.
    while let Err(error) = checked(unsafe { poll(fds.as_mut_ptr(), 2, -1) }) {
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(fds.map(|fd| fd.returned != 0))
}

/// Lowers these resource limits for `command`, for good.
pub fn limit(command: &mut Command, limits: Vec<(c_int, u64)>) {
    let lower = move || {
        limits.iter().try_for_each(|&(resource, value)| {
            let mut now = [0; 2];
            checked(getrlimit(resource, &mut now))?;
            checked(setrlimit(resource, &now.map(|now| now.min(value)))).map(drop)
        })
    };
    // SAFETY: the closure makes system calls and allocates nothing.
    unsafe { command.pre_exec(lower) };
}

/// The bytes in use on the file system that holds `path`.
pub fn used_bytes(path: &str) -> io::Result<u64> {
    let (path, mut about) = (CString::new(path)?, [0; 16]);
    // SAFETY: the path ends in NUL and outlives the call.
    checked(unsafe { statvfs(path.as_ptr(), &mut about) })?;
    let [_, block_size, blocks, free, ..] = about;
    Ok(blocks.saturating_sub(free).saturating_mul(block_size))
}
