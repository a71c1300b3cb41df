//! The system calls for which `nix` has no safe form.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::Path;
use std::ptr;

use nix::errno::Errno;
use nix::{NixPath, Result, libc};

/// Sends SIGQUIT to the process whose folder in `/proc` this is, and never to a later one with its pid.
pub fn send_quit(process: BorrowedFd) -> Result<()> {
    let no_details = ptr::null::<libc::siginfo_t>();
    // SAFETY: the only pointer may be null.
    let result =
        unsafe { libc::syscall(libc::SYS_pidfd_send_signal, process.as_raw_fd(), libc::SIGQUIT, no_details, 0) };
    Errno::result(result).map(drop)
}

/// The first semaphore of a System V set.
pub struct Semaphore(libc::c_int);

impl Semaphore {
    /// Finds the set whose key is made of a file and a number. None is created.
    pub fn open(file: &Path, project: u8) -> Result<Self> {
        // SAFETY: the name is a string that outlives the call.
        let key = Errno::result(file.with_nix_path(|name| unsafe { libc::ftok(name.as_ptr(), project.into()) })?)?;
        // SAFETY: it takes only numbers.
        Errno::result(unsafe { libc::semget(key, 0, 0) }).map(Self)
    }

    /// Fails where it would have to wait.
    pub fn add(&self, amount: i16) -> Result<()> {
        let mut change = libc::sembuf { sem_num: 0, sem_op: amount, sem_flg: libc::IPC_NOWAIT as _ };
        // SAFETY: the pointer is to one operation, as the count says.
        Errno::result(unsafe { libc::semop(self.0, &mut change, 1) }).map(drop)
    }
}
