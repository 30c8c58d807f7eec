//! What the sandbox's processes use, against what they may.

use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::link::message::Limit;
use crate::sys;

pub struct Allowance {
    memory: u64,
    processes: u64,
    /// What the kernel refuses outright, to hold a fork bomb between two samples. 0 for none.
    process_ceiling: u64,
    file_size: u64,
    pub has_host_streams: bool,
    /// A folder whose writes are kept in memory.
    in_memory: Option<String>,
}

impl Allowance {
    pub fn from_args() -> Option<Self> {
        let mut args = env::args().skip(1);
        let mut number = || args.next()?.parse::<u64>().ok();
        Some(Self {
            memory: number()?,
            processes: number()?,
            process_ceiling: number()?,
            file_size: number()?,
            has_host_streams: number()? == 1,
            in_memory: args.next(),
        })
    }

    pub fn resource_limits(&self) -> Vec<(c_int, u64)> {
        // A core dump would be handed to a program on the host.
        let mut limits = vec![(sys::RLIMIT_CORE, 0), (sys::RLIMIT_FSIZE, self.file_size)];
        if self.process_ceiling > 0 {
            limits.push((sys::RLIMIT_NPROC, self.process_ceiling));
        }
        limits
    }

    pub fn exceeded(&self) -> Option<Limit> {
        // Better to end the sandbox than to let it run unwatched.
        let entries = fs::read_dir("/proc").expect("/proc can be read").flatten();
        let is_task = |name: &str| name.parse().is_ok_and(|pid: u32| pid != 1);
        let tasks = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_task));
        let tasks: Vec<_> = tasks.map(|entry| Process::read(entry.path())).collect();
        if tasks.iter().map(|task| task.threads).sum::<u64>() > self.processes {
            return Some(Limit::Processes);
        }
        let files = self.in_memory.as_deref().and_then(|dir| sys::used_bytes(dir).ok());
        let is_over = |size: fn(&Process) -> u64| {
            files.unwrap_or(0) + (tasks.iter().map(size).sum::<u64>() << 10) > self.memory
        };
        // The quick figure counts a page once for each process that shares it.
        (is_over(|task| task.resident_kib) && is_over(Process::share_kib)).then_some(Limit::Memory)
    }
}

struct Process {
    dir: PathBuf,
    threads: u64,
    resident_kib: u64,
}

impl Process {
    fn read(dir: PathBuf) -> Self {
        let status = read(&dir.join("status"));
        // gVisor gives only the total.
        let resident = sum(&status, &["RssAnon:", "RssShmem:", "VmSwap:"]);
        let resident_kib = resident.or_else(|| sum(&status, &["VmRSS:"])).unwrap_or(0);
        Self { dir, threads: sum(&status, &["Threads:"]).unwrap_or(0), resident_kib }
    }

    fn share_kib(&self) -> u64 {
        let rollup = read(&self.dir.join("smaps_rollup"));
        let share = sum(&rollup, &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"]);
        share.filter(|_| rollup.contains("Pss_Anon:")).unwrap_or(self.resident_kib)
    }
}

/// How many processes the kernel has killed at a container's memory ceiling.
pub fn memory_kills() -> u64 {
    let files = ["memory.events", "memory/memory.oom_control"];
    let counts = files.map(|file| read(&Path::new("/sys/fs/cgroup").join(file)));
    sum(&counts.concat(), &["oom_kill"]).unwrap_or(0)
}

/// Empty for a process that has just ended. A process can give itself any bytes for a name.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

/// The sum of the numbers that follow these names, if any of them is there.
fn sum(text: &str, names: &[&str]) -> Option<u64> {
    let number = |line: &str| {
        let mut words = line.split_whitespace();
        words.next().filter(|name| names.contains(name))?;
        words.next()?.parse::<u64>().ok()
    };
    text.lines().filter_map(number).reduce(|a, b| a + b)
}
