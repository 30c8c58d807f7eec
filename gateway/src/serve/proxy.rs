//! One exchange with the application. It is streamed both ways, and cut when the pass ends.

use std::io;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::response::Response;
use futures_util::{StreamExt, stream};
use http::{HeaderMap, HeaderValue, Method, StatusCode, Version, header};
use hyper::upgrade::{self, OnUpgrade};
use hyper_util::rt::TokioIo;
use tokio::io::copy_bidirectional;

use super::headers;
use super::notice::Notice;
use super::visit::{SCRIPT_PATH, Visit};
use crate::tunnel::gateway_end::Remote;

impl Visit {
    pub async fn relay(self, remote: &Remote, port: u16, mut request: Request) -> Response {
        let target = request.uri().path_and_query().map_or("/", |target| target.as_str());
        let Ok(uri) = format!("http://localhost:{port}{target}").parse() else {
            return self.tell(Notice::FOREIGN);
        };
        let protocol = request.headers().get(header::UPGRADE);
        let wants_socket =
            protocol.is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket"));
        let browser = wants_socket.then(|| upgrade::on(&mut request));
        let gets_script =
            self.asked.is_framed && self.workspace().is_some() && request.method() != Method::HEAD;

        (*request.uri_mut(), *request.version_mut()) = (uri, Version::HTTP_11);
        headers::inward(request.headers_mut(), port);
        if wants_socket {
            ask_for_socket(request.headers_mut());
        }
        if gets_script {
            for name in [header::ACCEPT_ENCODING, header::IF_NONE_MATCH, header::IF_MODIFIED_SINCE]
            {
                request.headers_mut().remove(name);
            }
        }
        let sent = tokio::select! {
            sent = remote.send(request) => sent,
            () = self.lapse() => return self.tell(Notice::NO_PASS),
        };
        let Ok(mut response) = sent else { return self.tell(Notice::SILENT) };
        *response.version_mut() = Version::HTTP_11;
        headers::outward(response.headers_mut(), port, self.workspace());

        if response.status() == StatusCode::SWITCHING_PROTOCOLS {
            let Some(browser) = browser else { return self.tell(Notice::SILENT) };
            let application = upgrade::on(&mut response);
            tokio::spawn(async move {
                tokio::select! {
                    _ = splice(browser, application) => {}
                    () = self.lapse() => {}
                }
            });
            ask_for_socket(response.headers_mut());
            return response.map(|_| Body::empty());
        }

        let tag = (gets_script && is_plain_html(response.headers())).then(|| {
            let headers = response.headers_mut();
            for name in [header::CONTENT_LENGTH, header::ETAG, header::LAST_MODIFIED] {
                headers.remove(name);
            }
            headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
            // A parser puts what follows `</html>` into the body, so nothing need be searched for.
            Ok(Bytes::from(format!("<script src=\"{SCRIPT_PATH}\"></script>")))
        });
        response.map(|body| {
            let chunks = Body::new(body).into_data_stream().chain(stream::iter(tag));
            let lapse = Box::pin(async move {
                self.lapse().await;
            });
            Body::from_stream(stream::try_unfold((chunks, lapse), |(mut chunks, mut lapse)| async move {
                // An error, since a body that merely ended would look whole.
                let chunk = tokio::select! {
                    biased;
                    () = &mut lapse => Some(Err(axum::Error::new(io::Error::other("the pass ended")))),
                    chunk = chunks.next() => chunk,
                };
                chunk.transpose().map(|chunk| chunk.map(|chunk| (chunk, (chunks, lapse))))
            }))
        })
    }
}

fn ask_for_socket(headers: &mut HeaderMap) {
    headers.insert(header::CONNECTION, HeaderValue::from_static("Upgrade"));
    headers.insert(header::UPGRADE, HeaderValue::from_static("websocket"));
}

fn is_plain_html(headers: &HeaderMap) -> bool {
    let kind = headers.get(header::CONTENT_TYPE).map(|it| it.as_bytes().to_ascii_lowercase());
    kind.is_some_and(|kind| kind.starts_with(b"text/html"))
        && !headers.contains_key(header::CONTENT_ENCODING)
}

async fn splice(browser: OnUpgrade, application: OnUpgrade) -> anyhow::Result<()> {
    let (browser, application) = tokio::try_join!(browser, application)?;
    copy_bidirectional(&mut TokioIo::new(browser), &mut TokioIo::new(application)).await?;
    Ok(())
}
