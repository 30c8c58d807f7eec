//! An HTTP proxy for one sandbox: `CONNECT` tunnels, and plain requests one to a connection.

use std::collections::BTreeSet;
use std::fmt;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Mutex;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;

use super::Policy;
use super::host::Target;
use crate::link::{Connection, lock};
use crate::settings::variable;
use crate::{Error, Result};

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_REFUSALS: usize = 100;
const CONNECT_PATIENCE: Duration = Duration::from_secs(20);
/// Headers that are about one hop, or that the proxy writes itself.
const DROPPED_HEADERS: [&str; 6] =
    ["host", "connection", "keep-alive", "upgrade", "proxy-connection", "proxy-authorization"];

/// A connection that the proxy did not admit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub target: String,
    pub reason: &'static str,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Refused a connection to {}: {}", self.target, self.reason)
    }
}

pub struct Proxy {
    policy: Policy,
    upstream: Option<Upstream>,
    refusals: Mutex<BTreeSet<Refusal>>,
}

/// The company's proxy.
pub(super) struct Upstream {
    url: url::Url,
    /// A header line, or nothing.
    authorization: String,
}

enum Failure {
    Refused(Refusal),
    Unreachable(io::Error),
}

struct Request {
    target: Target,
    /// `None` for a tunnel.
    plain: Option<Plain>,
}

struct Plain {
    method: String,
    path: String,
    headers: Vec<u8>,
    body_bytes: u64,
}

impl Proxy {
    pub fn new(policy: Policy) -> Result<Self> {
        let inherited = || variable("HTTPS_PROXY").or_else(|| variable("https_proxy"));
        let url = policy.network.proxy.clone().or_else(inherited).filter(|url| !url.is_empty());
        let upstream = url.as_deref().map(Upstream::parse).transpose();
        let invalid = |fault| Error::Settings { origin: "HTTPS_PROXY".to_owned(), fault };
        Ok(Self { policy, upstream: upstream.map_err(invalid)?, refusals: Mutex::default() })
    }

    /// The distinct refusals since the last call.
    pub fn take_refusals(&self) -> Vec<Refusal> {
        std::mem::take(&mut *lock(&self.refusals)).into_iter().collect()
    }

    pub fn serve(&self, mut client: Connection) {
        let Ok(head) = read_head(&mut client) else { return };
        let opened =
            Request::parse(&head).and_then(|request| Ok((self.connect(&request)?, request)));
        let (status, text) = match opened {
            Ok((server, Request { plain: Some(plain), .. })) => {
                // Nothing past the body, or a second request could name another host upstream.
                return client.bridge_with(&server, |client, mut server| {
                    io::copy(&mut client.take(plain.body_bytes), &mut server).map(drop)
                });
            }
            Ok((server, Request { target, .. })) => {
                let _ = client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n");
                return client.bridge_with(&server, |from, to| self.tunnel(&target, from, to));
            }
            Err(Failure::Refused(refusal)) => ("403 Forbidden", self.record(refusal)),
            Err(Failure::Unreachable(error)) => ("502 Bad Gateway", error.to_string()),
        };
        let head =
            format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {}", text.len() + 1);
        let _ = client.write_all(format!("{head}\r\n\r\n{text}\n").as_bytes());
    }

    fn record(&self, refusal: Refusal) -> String {
        let (text, mut refusals) = (refusal.to_string(), lock(&self.refusals));
        if refusals.len() < MAX_REFUSALS {
            refusals.insert(refusal);
        }
        text
    }

    /// A connection that leads to the request's target, and has a plain request's head sent.
    fn connect(
        &self,
        Request { target, plain }: &Request,
    ) -> std::result::Result<TcpStream, Failure> {
        let refuse = |reason| Failure::refused(target, reason);
        self.policy.admit_name(target).map_err(refuse)?;
        let fixed = self
            .policy
            .network
            .addresses
            .iter()
            .find(|(name, _)| name.eq_ignore_ascii_case(&target.host));
        let fixed = fixed.map(|(_, address)| *address);
        let is_direct = fixed.is_some() || self.policy.is_exception(target);
        let upstream = self.upstream.as_ref().filter(|_| !is_direct);
        let mut server = match (upstream, fixed.or(target.literal_address())) {
            (Some(upstream), _) => dial(&upstream.url.socket_addrs(|| None)?)?,
            (None, address) => {
                let addresses: Vec<_> = match address {
                    Some(address) => vec![SocketAddr::new(address, target.port)],
                    None => (&*target.host, target.port).to_socket_addrs()?.collect(),
                };
                for address in &addresses {
                    self.policy.admit_address(target, address.ip()).map_err(refuse)?;
                }
                // To the addresses that were checked: a second look-up could give others.
                dial(&addresses)?
            }
        };
        match (plain, upstream) {
            (Some(plain), _) => server.write_all(&plain.head(target, upstream))?,
            (None, Some(upstream)) => upstream.open_tunnel(&mut server, target)?,
            (None, None) => {}
        }
        Ok(server)
    }

    /// Registries share their addresses with other sites, so TLS must ask for the admitted name.
    fn tunnel(
        &self,
        target: &Target,
        client: &mut Connection,
        mut server: &TcpStream,
    ) -> io::Result<()> {
        const TLS_HANDSHAKE: u8 = 22;
        let mut seen = Vec::new();
        client.take(1).read_to_end(&mut seen)?;
        if seen == [TLS_HANDSHAKE] {
            let asked = read_server_name(client, &mut seen);
            if !asked
                .is_ok_and(|name| name.is_none_or(|name| name.eq_ignore_ascii_case(&target.host)))
            {
                let reason = "its TLS greeting is unreadable or asks for another host";
                self.record(Refusal { target: target.to_string(), reason });
                return Err(io::ErrorKind::PermissionDenied.into());
            }
        }
        io::copy(&mut seen.chain(client), &mut server).map(drop)
    }
}

impl Request {
    fn parse(head: &[u8]) -> std::result::Result<Self, Failure> {
        let malformed =
            || Failure::refused("an unknown host", "the request or its host name is malformed");
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut request = httparse::Request::new(&mut headers);
        request.parse(head).ok().filter(httparse::Status::is_complete).ok_or_else(malformed)?;
        let (method, address) = request.method.zip(request.path).ok_or_else(malformed)?;
        if method == "CONNECT" {
            return Ok(Self {
                target: Target::parse(address, None).ok_or_else(malformed)?,
                plain: None,
            });
        }
        let rest = address.strip_prefix("http://").ok_or_else(malformed)?;
        let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
        let target = Target::parse(authority, Some(80)).ok_or_else(malformed)?;
        let (mut kept, mut length) = (Vec::new(), None);
        for header in request.headers {
            match &*header.name.to_ascii_lowercase() {
                "transfer-encoding" => {
                    return Err(Failure::refused(
                        &target,
                        "a plain HTTP body needs a Content-Length",
                    ));
                }
                "content-length" if length.is_some() => return Err(malformed()),
                "content-length" => {
                    length = Some(
                        String::from_utf8_lossy(header.value).parse().map_err(|_| malformed())?,
                    );
                }
                name if DROPPED_HEADERS.contains(&name) => {}
                _ => kept.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat()),
            }
        }
        kept.extend(
            length.map(|bytes| format!("Content-Length: {bytes}\r\n")).unwrap_or_default().bytes(),
        );
        let path = format!("/{}", path.strip_prefix('/').unwrap_or(path));
        let plain = Plain {
            method: method.to_owned(),
            path,
            headers: kept,
            body_bytes: length.unwrap_or(0),
        };
        Ok(Self { target, plain: Some(plain) })
    }
}

impl Plain {
    fn head(&self, target: &Target, upstream: Option<&Upstream>) -> Vec<u8> {
        let Self { method, path, headers, .. } = self;
        let host = if target.port == 80 { target.host.clone() } else { target.to_string() };
        let (origin, authorization) = match upstream {
            Some(upstream) => (format!("http://{host}"), &*upstream.authorization),
            None => (String::new(), ""),
        };
        let start =
            format!("{method} {origin}{path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n");
        [start.as_bytes(), authorization.as_bytes(), headers, b"\r\n"].concat()
    }
}

impl Upstream {
    pub(super) fn parse(text: &str) -> std::result::Result<Self, String> {
        let scheme = if text.contains("://") { "" } else { "http://" };
        let url =
            url::Url::parse(&format!("{scheme}{text}")).ok().filter(|url| url.scheme() == "http");
        let url =
            url.ok_or("write the proxy as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT")?;
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let encoded = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
        let header = (login != ":").then(|| format!("Proxy-Authorization: Basic {encoded}\r\n"));
        Ok(Self { url, authorization: header.unwrap_or_default() })
    }

    fn open_tunnel(&self, socket: &mut TcpStream, target: &Target) -> io::Result<()> {
        let request =
            format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{}\r\n", self.authorization);
        socket.write_all(request.as_bytes())?;
        socket.set_read_timeout(Some(CONNECT_PATIENCE))?;
        let head = read_head(socket)?;
        match String::from_utf8_lossy(&head).split_whitespace().nth(1).unwrap_or_default() {
            "200" => socket.set_read_timeout(None),
            status => Err(io::Error::other(format!("the company's proxy answered {status:.3}"))),
        }
    }
}

impl Failure {
    fn refused(target: impl fmt::Display, reason: &'static str) -> Self {
        Self::Refused(Refusal { target: target.to_string(), reason })
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Unreachable(error)
    }
}

fn dial(addresses: &[SocketAddr]) -> io::Result<TcpStream> {
    let mut result = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in addresses {
        result = result.or_else(|_| TcpStream::connect_timeout(address, CONNECT_PATIENCE));
    }
    result
}

/// Reads to the end of the headers, and not a byte further.
fn read_head(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        let mut byte = [0];
        from.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(head)
}

/// The host that a TLS greeting asks for. What is read is added to `seen`, which holds its start.
fn read_server_name(client: &mut Connection, seen: &mut Vec<u8>) -> io::Result<Option<String>> {
    let (mut acceptor, mut fed) = (rustls::server::Acceptor::default(), 0);
    while seen.len() < MAX_HEAD_BYTES {
        let mut chunk = [0; 4096];
        match client.read(&mut chunk)? {
            0 => break,
            length => seen.extend(&chunk[..length]),
        }
        while fed < seen.len() {
            fed += acceptor.read_tls(&mut &seen[fed..])?;
            if let Some(accepted) =
                acceptor.accept().map_err(|(error, _)| io::Error::other(error))?
            {
                return Ok(accepted.client_hello().server_name().map(str::to_owned));
            }
        }
    }
    Err(io::ErrorKind::InvalidData.into())
}
