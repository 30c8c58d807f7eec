//! What Jira and Confluence Cloud share: a site, and an account's API token.

use anyhow::Result;
use reqwest::Url;

use crate::context::api::{Api, address, basic};
use crate::context::settings::Variables;

/// The site as people see it, and its API. People paste `url` with whatever page they were on.
pub(super) fn connect(
    (url, api_url): (&str, Option<&str>),
    email: &str,
    token_variable: &Option<String>,
    variables: &Variables,
) -> Result<(Url, Api)> {
    let site = address(url)?.join("/")?;
    let token = variables.secret(token_variable, "ATLASSIAN_API_TOKEN")?;
    let authorization = variables.conceal(basic(email.trim(), &token));
    let api = Api::new(api_url.unwrap_or(site.as_str()), &[("authorization", &authorization)])?;
    Ok((site, api))
}

/// `text` as a string in JQL or CQL.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

pub(super) fn among(field: &str, keys: &[String]) -> String {
    format!("{field} in ({})", keys.iter().map(|key| quoted(key)).collect::<Vec<_>>().join(", "))
}
