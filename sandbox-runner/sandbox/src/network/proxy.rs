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
use super::credential::Signer;
use super::host::Target;
use super::request::{MAX_HEAD_BYTES, Plain, Request, read_head};
use crate::link::{Connection, lock};
use crate::settings::variable;
use crate::{Error, Result};

const MAX_REFUSALS: usize = 100;
const DOWNLOAD_PATIENCE: Duration = Duration::from_secs(300);
const CONNECT_PATIENCE: Duration = Duration::from_secs(20);

/// A connection that the proxy did not admit.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Refusal {
    pub target: String,
    pub reason: &'static str,
}

impl Refusal {
    pub(super) fn new(target: impl fmt::Display, reason: &'static str) -> Self {
        Self { target: target.to_string(), reason }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Refused a connection to {}: {}", self.target, self.reason)
    }
}

pub struct Proxy {
    policy: Policy,
    upstream: Option<Upstream>,
    signer: Option<Signer>,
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

impl Proxy {
    pub fn new(policy: Policy, signer: Option<Signer>) -> Result<Self> {
        let inherited = || variable("HTTPS_PROXY").or_else(|| variable("https_proxy"));
        let url = policy.network.proxy.clone().or_else(inherited).filter(|url| !url.is_empty());
        let upstream = url.as_deref().map(Upstream::parse).transpose();
        let invalid = |fault| Error::Settings { origin: "HTTPS_PROXY".to_owned(), fault };
        Ok(Self {
            policy,
            upstream: upstream.map_err(invalid)?,
            signer,
            refusals: Mutex::default(),
        })
    }

    /// The distinct refusals since the last call.
    pub fn take_refusals(&self) -> Vec<Refusal> {
        std::mem::take(&mut *lock(&self.refusals)).into_iter().collect()
    }

    pub fn serve(&self, mut client: Connection) {
        let Ok(head) = read_head(&mut client) else { return };
        let request = Request::parse(&head, None).map_err(Failure::from);
        match request.and_then(|request| Ok((self.connect(&request)?, request))) {
            Ok((server, Request { plain: Some(plain), .. })) => {
                // Nothing past the body, or a second request could name another host upstream.
                client.bridge_with(&server, |client, mut server| {
                    io::copy(&mut client.take(plain.body_bytes), &mut server).map(drop)
                });
            }
            Ok((server, Request { target, .. })) => {
                let _ = client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n");
                match self.signer.as_ref().filter(|signer| signer.serves(&target)) {
                    Some(signer) => drop(self.sign(signer, &target, client, server)),
                    None => client.bridge_with(&server, |from, to| self.tunnel(&target, from, to)),
                }
            }
            Err(failure) => self.turn_down(&mut client, failure),
        }
    }

    /// Carries one download from a host for which there is a credential.
    fn sign(
        &self,
        signer: &Signer,
        target: &Target,
        client: Connection,
        server: TcpStream,
    ) -> io::Result<()> {
        server.set_read_timeout(Some(DOWNLOAD_PATIENCE))?;
        let mut client = signer.accept(client)?;
        let request = Request::parse(&read_head(&mut client)?, Some(target));
        let answer = match request.map(|request| request.plain.filter(Plain::is_download)) {
            Ok(Some(download)) => signer.send(target, download, server).map_err(Failure::from),
            Ok(None) => {
                Err(Refusal::new(target, "a host with a credential serves only downloads").into())
            }
            Err(refusal) => Err(refusal.into()),
        };
        match answer.map(|mut answer| io::copy(&mut answer, &mut client)) {
            // Many servers end without TLS's farewell. A cut body shows by its length.
            Ok(Err(error)) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
            Ok(_) => {}
            Err(failure) => self.turn_down(&mut client, failure),
        }
        client.conn.send_close_notify();
        client.flush()
    }

    fn turn_down(&self, client: &mut impl Write, failure: Failure) {
        let (status, text) = match failure {
            Failure::Refused(refusal) => ("403 Forbidden", self.record(refusal)),
            Failure::Unreachable(error) => ("502 Bad Gateway", error.to_string()),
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
        let refuse = |reason| Refusal::new(target, reason);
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
            (Some(plain), _) => {
                let authorization = upstream.map(|upstream| &*upstream.authorization);
                server.write_all(&plain.head(&target.authority(80), authorization))?;
            }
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
                self.record(Refusal::new(target, reason));
                return Err(io::ErrorKind::PermissionDenied.into());
            }
        }
        io::copy(&mut seen.chain(client), &mut server).map(drop)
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

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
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
