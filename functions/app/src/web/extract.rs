//! Extractors that fail with the API's own errors.

use std::convert::Infallible;

use axum::Json;
use axum::body::Body;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use futures_util::StreamExt;
use http::header;
use http::request::Parts;
use serde::de::DeserializeOwned;

use super::Site;
use crate::{App, Error, Result};

/// A JSON body of at most `LIMIT` bytes.
pub struct Input<T, const LIMIT: usize = { 256 << 10 }>(pub T);

impl<T: DeserializeOwned, const LIMIT: usize> FromRequest<()> for Input<T, LIMIT> {
    type Rejection = Error;

    async fn from_request(request: Request, _: &()) -> Result<Self> {
        let content_type = request.headers().get(header::CONTENT_TYPE);
        let media_type = content_type.and_then(|value| value.to_str().ok()?.split(';').next());
        if !media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json")) {
            return Err(Error::NotJson);
        }

        let body = read_body(request.into_body(), LIMIT).await?;
        match Json::from_bytes(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body)) {
            Ok(Json(value)) => Ok(Self(value)),
            Err(rejection) => Err(Error::Invalid(rejection.body_text())),
        }
    }
}

/// The bytes as they were sent.
pub async fn read_body(body: Body, limit: usize) -> Result<Vec<u8>> {
    let (mut bytes, mut chunks) = (Vec::new(), body.into_data_stream());
    while let Some(chunk) = chunks.next().await {
        let chunk = chunk.map_err(|_| Error::Invalid("The body was cut off.".into()))?;
        if bytes.len() + chunk.len() > limit {
            return Err(Error::TooLarge(limit));
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

pub struct Path<T = String>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<()> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &()) -> Result<Self> {
        match extract::Path::from_request_parts(parts, state).await {
            Ok(extract::Path(value)) => Ok(Self(value)),
            Err(rejection) => Err(Error::Invalid(rejection.body_text())),
        }
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<()> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &()) -> Result<Self> {
        match extract::Query::try_from_uri(&parts.uri) {
            Ok(extract::Query(value)) => Ok(Self(value)),
            Err(rejection) => Err(Error::Invalid(rejection.body_text())),
        }
    }
}

macro_rules! from_extensions {
    ($($extension:ty),*) => {$(
        impl FromRequestParts<()> for $extension {
            type Rejection = Infallible;

            async fn from_request_parts(
                parts: &mut Parts,
                _: &(),
            ) -> std::result::Result<Self, Infallible> {
                Ok(parts.extensions.get::<Self>().expect("`App::handle` adds it").clone())
            }
        }
    )*};
}
from_extensions!(App, Site);
