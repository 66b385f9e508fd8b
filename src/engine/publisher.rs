//! Publishes each new version of the snapshot.

use std::sync::{Arc, Mutex};

use crate::snapshot::Snapshot;
use crate::worker::lock_mutex;

/// Holds the current snapshot, which any of the engine's threads may update.
pub struct Publisher {
    snapshot: Mutex<Snapshot>,
    on_snapshot: Box<dyn Fn(Arc<Snapshot>) + Send + Sync>,
}

impl Publisher {
    pub fn new(initial_snapshot: Snapshot, on_snapshot: impl Fn(Arc<Snapshot>) + Send + Sync + 'static) -> Self {
        Self { snapshot: Mutex::new(initial_snapshot), on_snapshot: Box::new(on_snapshot) }
    }

    /// Applies `update` and publishes the result. The lock is held throughout, so versions are delivered in order.
    pub fn update_snapshot(&self, update: impl FnOnce(&mut Snapshot)) {
        let mut snapshot = lock_mutex(&self.snapshot);
        update(&mut snapshot);
        (self.on_snapshot)(Arc::new(snapshot.clone()));
    }
}
