//! Serves the web workspace.

use async_trait::async_trait;
use axum::body::Bytes;
use axum::response::{IntoResponse, Response};
use http::{Method, StatusCode, Uri, header};

use super::Site;
use crate::ports::Assets;
use crate::routes::CONTENT_SECURITY_POLICY;
use crate::{App, Error, Result};

const NOT_BUILT: &str = "This build of Reflex has no web workspace. The API works.\n\
    To add it, install Node 20.19 or later and build Reflex again, or use a release archive.\n";

/// A path that names no kind of file is one of the workspace's own routes, and gets its page.
pub async fn asset(app: App, site: Site, method: Method, uri: Uri) -> Result<Response> {
    if !matches!(method, Method::GET | Method::HEAD) {
        return Err(Error::NotFound("API path"));
    }
    let (path, content_type) = match uri.path().rsplit_once('.').map(|(_, extension)| extension) {
        Some("js") => (uri.path(), "text/javascript; charset=utf-8"),
        Some("css") => (uri.path(), "text/css; charset=utf-8"),
        Some("txt") => (uri.path(), "text/plain; charset=utf-8"),
        Some("svg") => (uri.path(), "image/svg+xml"),
        Some("png") => (uri.path(), "image/png"),
        Some("ico") => (uri.path(), "image/x-icon"),
        Some("woff2") => (uri.path(), "font/woff2"),
        _ => ("/index.html", "text/html; charset=utf-8"),
    };
    // The build puts a hash of the content into each name under /assets/.
    let cache =
        if path.starts_with("/assets/") { "max-age=31536000, immutable" } else { "no-cache" };
    let headers = [(header::CONTENT_TYPE, content_type), (header::CACHE_CONTROL, cache)];
    let policy = app.preview_place(&site).ok().map(|previews| {
        let policy = format!("{CONTENT_SECURITY_POLICY}; frame-src {}", previews.origins());
        [(header::CONTENT_SECURITY_POLICY, policy)]
    });
    match app.ports.assets.get(path).await? {
        Some(content) => Ok((headers, policy, content).into_response()),
        None if path == "/index.html" => Ok((StatusCode::NOT_FOUND, NOT_BUILT).into_response()),
        None => Err(Error::NotFound("file")),
    }
}

/// `frontend/dist` as it was when this crate was built.
pub struct EmbeddedAssets;

#[async_trait]
impl Assets for EmbeddedAssets {
    async fn get(&self, path: &str) -> anyhow::Result<Option<Bytes>> {
        static FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));
        Ok(FILES.iter().find(|file| file.0 == path).map(|file| Bytes::from_static(file.1)))
    }
}
