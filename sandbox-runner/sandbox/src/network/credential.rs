//! Signing in to a mirror on a task's behalf, so that the sandbox never holds the credential.
//!
//! The proxy ends the task's TLS with a certificate of its own, which only that sandbox trusts.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName};
use rustls::{
    ClientConfig, ClientConnection, RootCertStore, ServerConfig, ServerConnection, StreamOwned,
};
use serde::Deserialize;

use super::host::Target;
use super::request::Plain;
use crate::link::Connection;
use crate::settings::variable;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    /// It is sent with downloads at or below this address.
    url: Scope,
    /// The variable of Reflex's that holds the token or the password.
    variable: String,
    /// With a user it is sent as a password, and otherwise as a bearer token.
    user: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Scope {
    target: Target,
    /// With no final slash.
    path: String,
}

/// The credentials of one set-up, and the means to use them.
pub struct Signer {
    /// Each with its header line.
    scopes: Vec<(Scope, String)>,
    inward: Arc<ServerConfig>,
    outward: Arc<ClientConfig>,
    /// What the sandbox must trust: the usual authorities and this signer's.
    pub bundle: Vec<u8>,
}

impl TryFrom<String> for Scope {
    type Error = &'static str;

    fn try_from(url: String) -> std::result::Result<Self, Self::Error> {
        let form = "write a credential's `url` as https://HOST/PATH, with no user in it";
        let rest = url.trim().strip_prefix("https://").ok_or(form)?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let target = Target::parse(authority, Some(443)).ok_or(form)?;
        Ok(Self { target, path: path.trim_end_matches('/').to_owned() })
    }
}

impl Scope {
    fn covers(&self, target: &Target, path: &str) -> bool {
        let path = path.split('?').next().unwrap_or_default();
        // Servers differ in how they resolve these, and some decode twice.
        let plain = percent_decode_str(path).decode_utf8_lossy();
        let may_climb = plain.contains(['\\', '%'])
            || plain.split(['/', ';']).any(|part| part.starts_with(".."));
        let rest = path.strip_prefix(&self.path);
        *target == self.target
            && !may_climb
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Credential {
    pub(crate) fn secret(&self) -> Option<String> {
        variable(&self.variable)
    }

    fn header(&self) -> Result<String> {
        let secret = self.secret().map(|secret| secret.trim().to_owned());
        let secret = secret.filter(|secret| !secret.contains(char::is_control));
        let secret = secret.ok_or_else(|| Error::Settings {
            origin: "`network.credentials`".to_owned(),
            fault: format!("set the variable {} to one line of text", self.variable),
        })?;
        Ok(match &self.user {
            Some(user) => {
                let login = BASE64_STANDARD.encode(format!("{user}:{secret}"));
                format!("Authorization: Basic {login}\r\n")
            }
            None => format!("Authorization: Bearer {secret}\r\n"),
        })
    }
}

impl Signer {
    /// `authorities` are the certificates to trust, as PEM. With none, they are this machine's.
    pub fn new(credentials: &[Credential], authorities: Option<&[u8]>) -> Result<Self> {
        let scopes = credentials.iter().map(|one| Ok((one.url.clone(), one.header()?)));
        let trusted = match authorities {
            Some(pem) => CertificateDer::pem_slice_iter(pem).flatten().collect(),
            None => rustls_native_certs::load_native_certs().certs,
        };
        let scopes = scopes.collect::<Result<_>>()?;
        Ok(Self::issue(scopes, trusted).map_err(io::Error::other)?)
    }

    fn issue(
        scopes: Vec<(Scope, String)>,
        trusted: Vec<CertificateDer<'static>>,
    ) -> std::result::Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "Reflex sandbox proxy");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
        let names = scopes.iter().map(|(scope, _)| scope.target.bare_host().to_owned());
        let (mut host, key) =
            (CertificateParams::new(Vec::from_iter(names))?, KeyPair::generate()?);
        host.use_authority_key_identifier_extension = true;
        let chain = vec![host.signed_by(&key, &authority)?.der().clone()];

        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let inward = ServerConfig::builder_with_provider(provider.clone())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let outward = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let as_pem = |der: &CertificateDer| pem::Pem::new("CERTIFICATE", der.to_vec());
        let bundle = Vec::from_iter(trusted.iter().chain([authority.der()]).map(as_pem));
        let bundle = pem::encode_many(&bundle).into();
        Ok(Self { scopes, inward: inward.into(), outward: outward.into(), bundle })
    }

    pub(super) fn serves(&self, target: &Target) -> bool {
        self.scopes.iter().any(|(scope, _)| scope.target == *target)
    }

    pub(super) fn accept(
        &self,
        client: Connection,
    ) -> io::Result<StreamOwned<ServerConnection, Connection>> {
        let tls = ServerConnection::new(self.inward.clone()).map_err(io::Error::other)?;
        Ok(StreamOwned::new(tls, client))
    }

    /// Sends `request` over TLS, with the credential if it is in the scope of one.
    pub(super) fn send(
        &self,
        target: &Target,
        mut request: Plain,
        server: TcpStream,
    ) -> io::Result<impl Read + use<>> {
        let covering = self.scopes.iter().filter(|(scope, _)| scope.covers(target, &request.path));
        if let Some((_, header)) = covering.max_by_key(|(scope, _)| scope.path.len()) {
            request.set_authorization(header);
        }
        let name = ServerName::try_from(target.bare_host().to_owned()).map_err(io::Error::other)?;
        let tls = ClientConnection::new(self.outward.clone(), name).map_err(io::Error::other)?;
        let mut server = StreamOwned::new(tls, server);
        server.write_all(&request.head(&target.authority(443), None))?;
        server.flush()?;
        Ok(server)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_stays_at_or_below_its_address() {
        let scope = Scope::try_from("https://Mirror.test/npm/".to_owned()).unwrap();
        let covers = |host, path| scope.covers(&Target::parse(host, Some(443)).unwrap(), path);
        for path in ["/npm", "/npm/a", "/npm/@a%2fb", "/npm/a-1..2.tgz", "/npm?q=../"] {
            assert!(covers("mirror.test", path), "{path}");
        }
        for path in
            ["/", "/npm2", "/npm/../a", "/npm/%2e%2E/a", "/npm/..;/a", "/npm/%252e", "/npm/a\\b"]
        {
            assert!(!covers("mirror.test", path), "{path}");
        }
        assert!(!covers("mirror.test:8443", "/npm") && !covers("a.mirror.test", "/npm"));
    }
}
