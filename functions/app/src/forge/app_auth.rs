//! Acting as a GitHub App: its JWT, and tokens that are good for one repository for an hour.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use http::Method;
use rsa::pkcs1::DecodeRsaPrivateKey;
use rsa::pkcs8::DecodePrivateKey;
use rsa::{Pkcs1v15Sign, PrivateKey};
use serde::Deserialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::client::Client;
use super::connection::{Connection, Link, secrets_of};
use crate::ports::Statement;
use crate::{App, Error, Result, secrets};

/// Whoever is given a kept token has at least this long to use it.
const MIN_LIFE_MS: i64 = 15 * 60 * 1000;

#[derive(Clone, Copy, Debug)]
pub enum Scope {
    /// All that the App may do. It never leaves the server.
    Api,
    Fetch,
    Push,
}

/// A client that speaks as the App itself.
pub fn as_app<'a>(app: &'a App, forge: &'a Connection, pem: &str) -> Result<Client<'a>> {
    // A key that was pasted through a form or a shell has lost its line ends, or gained some.
    let lines = pem.trim_start_matches('\u{feff}').replace("\\n", "\n");
    let pem =
        lines.lines().map(str::trim).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n");
    let unusable = || {
        Error::Invalid("`private_key` must be the whole PEM file that GitHub gave the App.".into())
    };
    let key = PrivateKey::from_pkcs1_pem(&pem).or_else(|_| PrivateKey::from_pkcs8_pem(&pem));
    let key = key.map_err(|_| unusable())?;

    // GitHub takes ten minutes at most, and its clock may be behind this one.
    let now = app.now() / 1000;
    let claims = json!({ "iat": now - 60, "exp": now + 8 * 60, "iss": forge.app_id });
    let header = BASE64.encode(r#"{"alg":"RS256","typ":"JWT"}"#);
    let signed = format!("{header}.{}", BASE64.encode(claims.to_string()));
    let signature = key.sign(Pkcs1v15Sign::new::<Sha256>(), &Sha256::digest(&signed));
    let token = format!("{signed}.{}", BASE64.encode(signature.map_err(|_| unusable())?));
    Ok(Client { app, forge, token })
}

pub async fn installation_token(app: &App, link: &Link, scope: Scope) -> Result<String> {
    #[derive(Deserialize)]
    struct Installation {
        id: i64,
    }
    #[derive(Deserialize)]
    struct Minted {
        token: String,
        expires_at: String,
    }

    let Link { forge, path } = link;
    let name = format!("{}/{path}/{scope:?}", tokens_of(forge));
    if let Some(token) = app.secret(&forge.workspace, &name).await? {
        return Ok(token);
    }
    let client = as_app(app, forge, &forge.credential(app).await?)?;
    let found = client.find(Method::GET, &format!("/repos/{path}/installation"), None).await?;
    let Installation { id } = found.ok_or_else(|| {
        Error::Conflict(format!("The GitHub App is not installed on {path}. Install it there."))
    })?;
    let mut wish = json!({ "repositories": [path.split('/').next_back()] });
    match scope {
        Scope::Api => {}
        Scope::Fetch => wish["permissions"] = json!({ "contents": "read" }),
        Scope::Push => wish["permissions"] = json!({ "contents": "write" }),
    }
    let mint = format!("/app/installations/{id}/access_tokens");
    let Minted { token, expires_at } = client.call(Method::POST, &mint, Some(&wish)).await?;
    let keep_until = super::time(&expires_at).unwrap_or_default() - MIN_LIFE_MS;
    app.batch(vec![app.keep_secret(&forge.workspace, &name, &token, Some(keep_until))?]).await?;
    Ok(token)
}

pub fn forget_tokens(forge: &Connection) -> Statement {
    secrets::forget(&forge.workspace, &tokens_of(forge))
}

fn tokens_of(forge: &Connection) -> String {
    format!("{}/token", secrets_of(forge.kind))
}
