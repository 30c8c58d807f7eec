//! A task's HTTP request, read strictly and written anew.

use std::io::{self, Read};

use super::Refusal;
use super::host::Target;

pub const MAX_HEAD_BYTES: usize = 64 << 10;
/// Headers that are about one hop, or that the proxy writes itself.
const DROPPED_HEADERS: [&str; 6] =
    ["host", "connection", "keep-alive", "upgrade", "proxy-connection", "proxy-authorization"];

pub struct Request {
    pub target: Target,
    /// `None` for a tunnel.
    pub plain: Option<Plain>,
}

pub struct Plain {
    method: String,
    pub path: String,
    /// Whole lines.
    headers: Vec<Vec<u8>>,
    pub body_bytes: u64,
}

impl Request {
    /// `within` is the target of the tunnel that the request came through, if it did.
    pub fn parse(head: &[u8], within: Option<&Target>) -> Result<Self, Refusal> {
        let malformed =
            || Refusal::new("an unknown host", "the request or its host name is malformed");
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok().filter(httparse::Status::is_complete).ok_or_else(malformed)?;
        let (method, address) = request.method.zip(request.path).ok_or_else(malformed)?;
        let (target, path) = match within {
            Some(target) => (target.clone(), address),
            None if method == "CONNECT" => {
                let target = Target::parse(address, None).ok_or_else(malformed)?;
                return Ok(Self { target, plain: None });
            }
            None => {
                let rest = address.strip_prefix("http://").ok_or_else(malformed)?;
                let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
                (Target::parse(authority, Some(80)).ok_or_else(malformed)?, path)
            }
        };
        let (mut headers, mut length) = (Vec::new(), None);
        for header in request.headers {
            match &*header.name.to_ascii_lowercase() {
                "transfer-encoding" => {
                    return Err(Refusal::new(&target, "a plain HTTP body needs a Content-Length"));
                }
                "content-length" if length.is_some() => return Err(malformed()),
                "content-length" => {
                    length = Some(
                        String::from_utf8_lossy(header.value).parse().map_err(|_| malformed())?,
                    );
                }
                name if DROPPED_HEADERS.contains(&name) => {}
                _ => headers.push([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat()),
            }
        }
        headers.extend(length.map(|bytes| format!("Content-Length: {bytes}\r\n").into()));
        let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
        let body_bytes = length.unwrap_or(0);
        Ok(Self {
            target,
            plain: Some(Plain { method: method.to_owned(), path, headers, body_bytes }),
        })
    }
}

impl Plain {
    pub fn is_download(&self) -> bool {
        ["GET", "HEAD"].contains(&&*self.method) && self.body_bytes == 0
    }

    /// Of the task's own headers, only those stay that cannot change what the request does.
    pub fn set_authorization(&mut self, line: &str) {
        let harmless = ["accept", "user-agent:", "range:", "if-", "cache-control:"];
        self.headers.retain(|header| {
            harmless.iter().any(|start| header.to_ascii_lowercase().starts_with(start.as_bytes()))
        });
        self.headers.push(line.into());
    }

    /// For another proxy, `proxy_authorization` is given: a header line, or nothing.
    pub fn head(&self, host: &str, proxy_authorization: Option<&str>) -> Vec<u8> {
        let Self { method, path, headers, .. } = self;
        let origin = proxy_authorization.map(|_| format!("http://{host}")).unwrap_or_default();
        let start = format!(
            "{method} {origin}{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n{}",
            proxy_authorization.unwrap_or_default()
        );
        [start.as_bytes(), &headers.concat(), b"\r\n"].concat()
    }
}

/// Reads to the end of the headers, and not a byte further.
pub fn read_head(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        let mut byte = [0];
        from.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(head)
}
