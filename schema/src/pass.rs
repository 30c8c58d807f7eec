//! What the server signs and the gateway verifies. They share a secret and no database.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use crate::Timestamp;

const MIN_SECRET: usize = 32;
const MAX_PASS_BYTES: usize = 2048;
const LABEL_PREFIX: &str = "p-";
const LABEL_BYTES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pass {
    pub session: String,
    pub holder: PassHolder,
    pub expires_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PassHolder {
    Member {
        id: String,
        /// The hash of the cookie or token with which they asked.
        credential: Option<String>,
        /// The one origin that may put the preview in a frame.
        workspace: String,
    },
    Link(String),
    /// Serves the preview, and cannot look at it.
    Lease(String),
}

#[derive(Clone)]
pub struct GatewayKey(Hmac<Sha256>);

impl GatewayKey {
    pub const VARIABLE: &str = "REFLEX_GATEWAY_SECRET";

    pub fn new(secret: &str) -> Result<Self, &'static str> {
        if secret.trim().len() < MIN_SECRET {
            return Err("REFLEX_GATEWAY_SECRET is too short; make it with `openssl rand -hex 32`");
        }
        Ok(Self(Hmac::new_from_slice(secret.trim().as_bytes()).expect("HMAC takes any key")))
    }

    /// The result is safe as it is in a URL, a header and a cookie.
    pub fn sign(&self, pass: &Pass) -> String {
        let claims = BASE64.encode(serde_json::to_vec(pass).expect("a pass is JSON"));
        let signature = BASE64.encode(self.mac("pass", &claims).finalize().into_bytes());
        format!("{claims}.{signature}")
    }

    /// Nothing, if it is forged or has expired. Only the server knows whether it is revoked.
    pub fn verify(&self, signed: &str, now: Timestamp) -> Option<Pass> {
        let (claims, signature) =
            signed.split_once('.').filter(|_| signed.len() <= MAX_PASS_BYTES)?;
        self.mac("pass", claims).verify_slice(&BASE64.decode(signature).ok()?).ok()?;
        let pass: Pass = serde_json::from_slice(&BASE64.decode(claims).ok()?).ok()?;
        (pass.expires_at > now).then_some(pass)
    }

    /// The first label of the host name of a session's preview. It cannot be guessed.
    pub fn label(&self, session: &str) -> String {
        let digest = self.mac("label", session).finalize().into_bytes();
        format!("{LABEL_PREFIX}{}", hex::encode(&digest[..LABEL_BYTES]))
    }

    /// The label of a host name that has the form of a preview's.
    pub fn label_in(host: &str) -> Option<&str> {
        let (label, _) = host.split_once('.')?;
        let digits = label.strip_prefix(LABEL_PREFIX)?;
        hex::decode_to_slice(digits, &mut [0; LABEL_BYTES]).ok().map(|()| label)
    }

    fn mac(&self, purpose: &str, text: &str) -> Hmac<Sha256> {
        self.0.clone().chain_update(purpose).chain_update(":").chain_update(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(letter: &str) -> GatewayKey {
        GatewayKey::new(&letter.repeat(32)).unwrap()
    }

    #[test]
    fn a_pass_holds_only_unchanged_in_time_and_under_its_key() {
        let pass =
            Pass { session: "one".into(), holder: PassHolder::Link("a".into()), expires_at: 10 };
        let signed = key("a").sign(&pass);
        assert_eq!(key("a").verify(&signed, 9), Some(pass));
        assert_eq!(key("a").verify(&signed, 10), None);
        assert_eq!(key("b").verify(&signed, 9), None);
        for at in 0..signed.len() {
            let mut changed = signed.clone();
            changed.replace_range(at..=at, if &signed[at..=at] == "A" { "B" } else { "A" });
            assert_eq!(key("a").verify(&changed, 9), None, "{changed}");
            assert_eq!(key("a").verify(&signed[..at], 9), None);
        }
    }

    #[test]
    fn only_a_previews_host_has_a_label() {
        let label = key("a").label("one");
        assert_ne!(label, key("a").label("two"));
        assert_eq!(GatewayKey::label_in(&format!("{label}.localhost:7411")), Some(&*label));
        for host in ["localhost:7411", "p-ab.example.com", "127.0.0.1", &label] {
            assert_eq!(GatewayKey::label_in(host), None, "{host}");
        }
    }
}
