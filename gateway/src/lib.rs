//! Live previews of untrusted code.
//!
//! A runner dials out and keeps a [`tunnel`] open. The [`Gateway`] lets a browser through it with a
//! pass that the server has signed and still stands by. It keeps nothing but open connections.

mod serve;
pub mod tunnel;

use reqwest::{Client, ClientBuilder, Url};
pub use serve::Gateway;

/// The system's certificates take time and memory to load, so plain HTTP goes without.
fn client_for(url: &Url, client: ClientBuilder) -> reqwest::Result<Client> {
    if url.scheme() == "http" { client.tls_certs_only([]) } else { client }.http1_only().build()
}
