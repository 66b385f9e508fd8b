//! Builds pages and inspections on worker threads, so that input handling never blocks on them.

use std::sync::Arc;

use super::widgets::table::compute_column_widths;
use crate::snapshot::{ContrastId, Snapshot};
use crate::view::figure::Plot;
use crate::view::inspect::{Inspection, inspect_item};
use crate::view::query::{Query, QueryResult};
use crate::view::{self, ItemKey, Page, PageBody};
use crate::worker::Worker;

/// A snapshot that is compared by pointer identity.
#[derive(Clone)]
pub struct SnapshotHandle(pub Arc<Snapshot>);

impl PartialEq for SnapshotHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The inputs of a page build.
#[derive(Clone, PartialEq)]
pub struct PageRequest {
    pub snapshot: SnapshotHandle,
    pub page: Page,
    pub contrast: Option<ContrastId>,
    pub query: Query,
}

impl PageRequest {
    /// Returns whether the requests differ at most in `query`, on which the page body does not depend.
    fn has_same_body(&self, other: &Self) -> bool {
        self.snapshot == other.snapshot && self.page == other.page && self.contrast == other.contrast
    }
}

/// The inputs of an inspection build.
#[derive(Clone, PartialEq)]
pub struct InspectionRequest {
    pub snapshot: SnapshotHandle,
    pub key: ItemKey,
    pub contrast: Option<ContrastId>,
    pub probe_value: Option<f64>,
}

/// A page with everything precomputed whose cost depends on the total row count.
pub struct BuiltPage {
    pub request: PageRequest,
    pub body: Arc<PageBody>,
    pub query_result: Arc<QueryResult>,
    /// The preferred width of each table column.
    pub column_widths: Vec<u16>,
    /// The plot of the filtered rows, if `body` is a scatter plot.
    pub scatter_plot: Option<Plot>,
}

impl BuiltPage {
    fn new(request: PageRequest, body: Arc<PageBody>) -> Self {
        let query_result = body.get_table().map_or_default(|table| QueryResult::new(table, &request.query));
        let column_widths = body.get_table().map_or_default(|table| compute_column_widths(table, &query_result.rows));
        let scatter_plot = match &*body {
            PageBody::Scatter(scatter, _) => Some(scatter.build_plot(&query_result.rows)),
            _ => None,
        };
        Self { request, body, query_result: Arc::new(query_result), column_widths, scatter_plot }
    }
}

/// The response to an [`InspectionRequest`].
pub struct BuiltInspection {
    pub request: InspectionRequest,
    /// `None` if the item has no inspection.
    pub inspection: Option<Inspection>,
}

/// The output of a worker thread.
pub enum BuildResult {
    Page(BuiltPage),
    Inspection(BuiltInspection),
}

/// The two worker threads, and the last request that was sent to each.
pub struct PageBuilder {
    page_worker: Worker<PageRequest>,
    inspection_worker: Worker<InspectionRequest>,
    page_request: Option<PageRequest>,
    inspection_request: Option<InspectionRequest>,
}

impl PageBuilder {
    /// Starts the worker threads, which call `on_built` with each result.
    pub fn new(on_built: impl Fn(BuildResult) + Clone + Send + 'static) -> Self {
        let on_page_built = on_built.clone();
        let mut cached_body: Option<(PageRequest, Arc<PageBody>)> = None;
        let page_worker = Worker::spawn_thread(move |request: PageRequest, _| {
            let body = match cached_body.take().filter(|(cached_request, _)| cached_request.has_same_body(&request)) {
                Some((_, body)) => body,
                None => Arc::new(view::build_page(&request.snapshot.0, &request.page, request.contrast.as_ref())),
            };
            cached_body = Some((request.clone(), Arc::clone(&body)));
            on_page_built(BuildResult::Page(BuiltPage::new(request, body)));
        });
        let inspection_worker = Worker::spawn_thread(move |request: InspectionRequest, _| {
            let inspection =
                inspect_item(&request.snapshot.0, &request.key, request.contrast.as_ref(), request.probe_value);
            on_built(BuildResult::Inspection(BuiltInspection { request, inspection }));
        });
        Self { page_worker, inspection_worker, page_request: None, inspection_request: None }
    }

    /// Submits `request` unless it equals the previous one.
    pub fn request_page(&mut self, request: PageRequest) {
        if self.page_request.as_ref() != Some(&request) {
            self.page_worker.submit_job(request.clone());
            self.page_request = Some(request);
        }
    }

    /// Submits `request` unless it is `None` or equals the previous one.
    pub fn request_inspection(&mut self, request: Option<InspectionRequest>) {
        if self.inspection_request != request {
            if let Some(request) = &request {
                self.inspection_worker.submit_job(request.clone());
            }
            self.inspection_request = request;
        }
    }

    /// Returns whether `page` or `inspection` is not the response to the last request.
    pub fn has_pending_builds(&self, page: Option<&BuiltPage>, inspection: Option<&BuiltInspection>) -> bool {
        let is_page_pending = self.page_request.as_ref() != page.map(|page| &page.request);
        let is_inspection_pending = self.inspection_request.is_some()
            && self.inspection_request.as_ref() != inspection.map(|inspection| &inspection.request);
        is_page_pending || is_inspection_pending
    }
}
