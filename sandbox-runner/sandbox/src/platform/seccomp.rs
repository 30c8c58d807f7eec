//! System calls that no build or test needs, and that reach past namespaces or deep into the kernel.

use std::env::consts::ARCH;

use seccompiler::SeccompCmpOp::{Eq, MaskedEq};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const ABSENT: [i64; 8] = [
    // The user's key rings belong to no namespace.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    // These two take their arguments where a filter cannot read them. Callers fall back.
    libc::SYS_io_uring_setup,
    libc::SYS_clone3,
];
/// Marks the calls of x86-64's second numbering.
const X32: i64 = 0x4000_0000;

/// The filter, in the form that bubblewrap reads.
pub fn program() -> Result<Vec<u8>, BackendError> {
    let first_argument = |test, value: i32| {
        let condition = SeccompCondition::new(0, SeccompCmpArgLen::Dword, test, value as u64)?;
        Ok::<_, BackendError>(vec![SeccompRule::new(vec![condition])?])
    };
    // A nested user namespace gives a task root's view of the kernel.
    let new_user = first_argument(MaskedEq(libc::CLONE_NEWUSER as u64), libc::CLONE_NEWUSER)?;
    let mut rules = vec![
        (libc::SYS_clone, new_user.clone()),
        (libc::SYS_unshare, new_user),
        // Sockets to the hypervisor belong to no network namespace.
        (libc::SYS_socket, first_argument(Eq, libc::AF_VSOCK)?),
    ];
    rules.extend(ABSENT.map(|call| (call, Vec::new())));
    let rules =
        rules.into_iter().flat_map(|(call, rule)| [(call | X32, rule.clone()), (call, rule)]);
    let absent = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter =
        SeccompFilter::new(rules.collect(), SeccompAction::Allow, absent, ARCH.try_into()?)?;
    let steps = BpfProgram::try_from(filter)?.into_iter();
    Ok(steps
        .flat_map(|s| [&s.code.to_ne_bytes()[..], &[s.jt, s.jf], &s.k.to_ne_bytes()].concat())
        .collect())
}
