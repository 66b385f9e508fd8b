//! A thread with a queue of length one, in which a new job replaces the pending one.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

/// Locks `mutex` and ignores poisoning: a panic ends the process, so inconsistent data is never used.
pub fn lock_mutex<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct JobSlot<T> {
    pending_job: Option<T>,
    is_closed: bool,
}

struct JobQueue<T> {
    slot: Mutex<JobSlot<T>>,
    slot_changed: Condvar,
}

impl<T> JobQueue<T> {
    /// Blocks until there is a job. Returns `None` once the queue is closed and empty.
    fn wait_for_job(&self) -> Option<T> {
        let is_idle = |slot: &mut JobSlot<T>| slot.pending_job.is_none() && !slot.is_closed;
        self.slot_changed.wait_while(lock_mutex(&self.slot), is_idle).ok()?.pending_job.take()
    }
}

/// A handle to the thread. After it is dropped, the thread runs the pending job and exits.
pub struct Worker<T> {
    queue: Arc<JobQueue<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Worker<T> {
    /// Starts the thread. `run_job` receives each job, and a function that returns whether a newer job is pending.
    pub fn spawn_thread(mut run_job: impl FnMut(T, &(dyn Fn() -> bool + Sync)) + Send + 'static) -> Self {
        let slot = Mutex::new(JobSlot { pending_job: None, is_closed: false });
        let queue = Arc::new(JobQueue { slot, slot_changed: Condvar::new() });
        let thread_queue = Arc::clone(&queue);
        let thread = std::thread::spawn(move || {
            while let Some(job) = thread_queue.wait_for_job() {
                run_job(job, &|| lock_mutex(&thread_queue.slot).pending_job.is_some());
            }
        });
        Self { queue, thread: Some(thread) }
    }

    /// Queues `job`, and discards the pending job if there is one.
    pub fn submit_job(&self, job: T) {
        let replaced_job = lock_mutex(&self.queue.slot).pending_job.replace(job);
        self.queue.slot_changed.notify_one();
        // A job may own large data, so it is freed outside the lock.
        drop(replaced_job);
    }

    /// Waits for the running job and the pending job.
    pub fn join_thread(mut self) {
        let thread = self.thread.take();
        drop(self);
        _ = thread.map(JoinHandle::join);
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        lock_mutex(&self.queue.slot).is_closed = true;
        self.queue.slot_changed.notify_one();
    }
}
