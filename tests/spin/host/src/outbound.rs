//! The component's own requests, held to `allowed_outbound_hosts`.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::{Request, Response, Uri};
use wasmtime_wasi::TrappableError;
use wasmtime_wasi_http::p3::bindings::http::types::ErrorCode;
use wasmtime_wasi_http::p3::{RequestOptions, WasiHttpHooks, default_hooks};

use crate::manifest::Grants;

pub type Body = UnsyncBoxBody<Bytes, ErrorCode>;
type Transfer = Box<dyn Future<Output = Result<(), ErrorCode>> + Send>;
type Exchange = Result<(Response<Body>, Transfer), TrappableError<ErrorCode>>;

pub struct Outbound(pub Arc<Grants>);

impl WasiHttpHooks for Outbound {
    fn send_request(
        &mut self,
        request: Request<Body>,
        options: Option<RequestOptions>,
        transfer: Transfer,
    ) -> Box<dyn Future<Output = Exchange> + Send> {
        let allowed = &self.0.allowed_outbound_hosts;
        if allowed.iter().any(|pattern| matches(pattern, request.uri()) == Some(true)) {
            default_hooks().send_request(request, options, transfer)
        } else {
            Box::new(async { Err(ErrorCode::HttpRequestDenied.into()) })
        }
    }
}

/// A pattern is `scheme://host[:port]`. The host may start with `*.`, and the port may be `*`.
fn matches(pattern: &str, uri: &Uri) -> Option<bool> {
    let (scheme, authority) = pattern.split_once("://")?;
    let usual_port = if scheme == "https" { "443" } else { "80" };
    let (host, port) = authority.rsplit_once(':').unwrap_or((authority, usual_port));
    let is_host = match host.strip_prefix("*.") {
        Some(domain) => uri.host()?.strip_suffix(domain)?.ends_with('.'),
        None => uri.host()? == host,
    };
    let is_port = port == "*" || uri.port().as_ref().map_or(usual_port, |it| it.as_str()) == port;
    Some(uri.scheme_str()? == scheme && is_host && is_port)
}
