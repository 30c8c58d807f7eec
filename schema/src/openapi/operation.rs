//! Monitoring and retention.

use super::Document;
use crate::*;

pub fn describe(api: &mut Document) {
    api.add("scrapeMetrics", "GET /api/v1/monitoring/metrics", "Metrics for Prometheus (admin)")
        .returns_text();
    api.add("getQueue", "GET /api/v1/monitoring/queue", "Count jobs, to scale runners by (admin)")
        .returns::<Queue>(200);
    api.add("getRetention", "GET /api/v1/retention", "How long ended sessions are kept")
        .returns::<Retention>(200);
    api.add("setRetention", "PUT /api/v1/retention", "Set how long they are kept (admin)")
        .takes::<Retention>()
        .returns::<Retention>(200);
}
