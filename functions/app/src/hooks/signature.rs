//! Signatures by the Standard Webhooks specification, <https://www.standardwebhooks.com>.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderMap;

use crate::outbox::inbox;
use crate::{Error, Result};

const SECRET_PREFIX: &str = "whsec_";
const MAX_ID_BYTES: usize = 256;
/// Each costs a pass over the body. A sender has two while it changes its secret.
const MAX_SIGNATURES: usize = 4;

pub struct Signed<'a> {
    /// The same for each delivery of one message.
    pub id: &'a str,
    pub timestamp: &'a str,
    signatures: &'a str,
}

pub fn secret(random: &[u8]) -> String {
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(random))
}

impl<'a> Signed<'a> {
    pub fn of(headers: &'a HeaderMap) -> Result<Self> {
        let header = |name| {
            let value = headers.get(name).and_then(|value| value.to_str().ok());
            value.filter(|value| !value.is_empty()).ok_or(Error::Unauthenticated(
                "Sign the request, with the headers webhook-id, webhook-timestamp and \
                 webhook-signature of Standard Webhooks.",
            ))
        };
        let id = header("webhook-id")?;
        if id.len() > MAX_ID_BYTES {
            return Err(Error::Invalid(format!(
                "Shorten webhook-id to {MAX_ID_BYTES} characters."
            )));
        }
        Ok(Self {
            id,
            timestamp: header("webhook-timestamp")?,
            signatures: header("webhook-signature")?,
        })
    }

    pub fn verify(&self, secret: &str, body: &[u8]) -> Result<()> {
        let key = BASE64_STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX));
        let key = key.map_err(anyhow::Error::from)?;
        let parts = [self.id.as_bytes(), b".", self.timestamp.as_bytes(), b".", body];
        let signatures = self.signatures.split(' ').filter_map(|it| it.strip_prefix("v1,"));
        let mut verdict = Err(Error::Unauthenticated("webhook-signature must start with `v1,`."));
        for signature in signatures.take(MAX_SIGNATURES) {
            let signature = BASE64_STANDARD.decode(signature).unwrap_or_default();
            verdict = verdict.or_else(|_| inbox::verify(&key, &parts, &signature));
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::Signed;

    /// The vector that the specification's libraries are tested with.
    #[test]
    fn the_published_vector_verifies() {
        let secret = concat!("whsec", "_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
        let signed = Signed {
            id: "msg_p5jXN8AQM9LWM0D4loKWxJek",
            timestamp: "1614265330",
            signatures: "v2,other v1,b2xk v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=",
        };
        assert!(signed.verify(secret, br#"{"test": 2432232314}"#).is_ok());
        assert!(signed.verify(secret, br#"{"test": 2432232315}"#).is_err());
        assert!(
            Signed { id: "msg_other", ..signed }
                .verify(secret, br#"{"test": 2432232314}"#)
                .is_err()
        );
    }
}
