//! Telling the server whether this runner's context sources answer.

use std::thread;

use reflex_schema::SourceTest;

use super::client::Client;
use crate::context::Sources;

/// In the background, since a source that is down takes long to say so.
pub(super) fn test(client: &Client) {
    let client = client.clone();
    thread::spawn(move || {
        let result = match Sources::load() {
            Ok(sources) => SourceTest { sources: sources.test(), fault: None },
            Err(error) => SourceTest { sources: Vec::new(), fault: Some(format!("{error:#}")) },
        };
        result.fault.iter().for_each(|fault| tracing::warn!("{fault}"));
        for source in result.sources.iter().filter(|source| !source.works) {
            tracing::warn!("the source {} does not work: {}", source.name, source.detail);
        }
        if let Err(error) = client.deliver("sources", &result) {
            tracing::warn!("could not report on the sources: {error}");
        }
    });
}
