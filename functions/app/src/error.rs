//! Every way in which a request fails, with its status and its stable code.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderValue, StatusCode, header};
use reflex_schema::ApiError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("{0}")]
    Forbidden(&'static str),
    #[error(
        "This server does not answer to that host name. Its operator can set REFLEX_PUBLIC_URL."
    )]
    UnknownHost,
    #[error("Pages of other sites may not call this server. Open Reflex at its own address.")]
    CrossOrigin,
    #[error("There is no such {0}.")]
    NotFound(&'static str),
    #[error(
        "This session is older than the retention period, so its request, log and work have been \
         deleted. Start a new session."
    )]
    Expired,
    #[error("This path does not take that method. See /api/v1/openapi.json.")]
    MethodNotAllowed,
    #[error("{0}")]
    Conflict(String),
    #[error("This lease has ended, and the job may be with another runner. Stop working on it.")]
    LeaseLost,
    #[error("The body is larger than {} KiB, the limit for this request. Send less.", .0 >> 10)]
    TooLarge(usize),
    #[error("Send the body as JSON, with the header `Content-Type: application/json`.")]
    NotJson,
    #[error("{0} sessions are already queued here. Start a runner, or wait for them to finish.")]
    QueueFull(u32),
    #[error("{0}")]
    OverBudget(String),
    #[error("{message}")]
    RateLimited { message: String, retry_seconds: i64 },
    #[error("{0}")]
    WrongDatabase(&'static str),
    #[error("{0}")]
    NotConfigured(&'static str),
    /// Another service could not be reached, or refused.
    #[error("{0}")]
    Upstream(String),
    #[error(transparent)]
    Internal(#[from] anyhow::Error),
}

impl Error {
    /// Whether the request itself is at fault, so that its sender should hear of it.
    pub(crate) fn is_refusal(&self) -> bool {
        self.status_and_code().0.is_client_error() && !matches!(self, Self::RateLimited { .. })
    }

    pub(crate) fn is_disk_full(&self) -> bool {
        matches!(self, Self::Internal(cause) if reflex_schema::is_disk_full(&format!("{cause:#}")))
    }

    fn status_and_code(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "invalid_request"),
            Self::Unauthenticated(_) => (StatusCode::UNAUTHORIZED, "unauthenticated"),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, "forbidden"),
            Self::UnknownHost => (StatusCode::FORBIDDEN, "unknown_host"),
            Self::CrossOrigin => (StatusCode::FORBIDDEN, "cross_origin"),
            Self::NotFound(_) => (StatusCode::NOT_FOUND, "not_found"),
            Self::Expired => (StatusCode::GONE, "expired"),
            Self::MethodNotAllowed => (StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed"),
            Self::Conflict(_) => (StatusCode::CONFLICT, "conflict"),
            Self::LeaseLost => (StatusCode::CONFLICT, "lease_lost"),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::NotJson => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "not_json"),
            Self::QueueFull(_) => (StatusCode::TOO_MANY_REQUESTS, "queue_full"),
            Self::OverBudget(_) => (StatusCode::TOO_MANY_REQUESTS, "over_budget"),
            Self::RateLimited { .. } => (StatusCode::TOO_MANY_REQUESTS, "rate_limited"),
            Self::WrongDatabase(_) => (StatusCode::SERVICE_UNAVAILABLE, "wrong_database"),
            Self::NotConfigured(_) => (StatusCode::SERVICE_UNAVAILABLE, "not_configured"),
            Self::Upstream(_) => (StatusCode::BAD_GATEWAY, "upstream"),
            _ if self.is_disk_full() => (StatusCode::INSUFFICIENT_STORAGE, "disk_full"),
            Self::Internal(_) => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
        }
    }
}

impl From<serde_json::Error> for Error {
    /// A request's own JSON is judged by its extractor, so this is about stored data.
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(error.into())
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (status, code) = self.status_and_code();
        let message = match &self {
            Self::Internal(cause) => {
                tracing::error!("{cause:#}");
                match self.is_disk_full() {
                    true => "The server's disk is full. Free some space there, and try again.",
                    false => "The server failed, and its log says why. Try again.",
                }
                .to_owned()
            }
            // A parser's message quotes the input, which may be megabytes long.
            other => crate::text::shorten(&other.to_string(), 600),
        };
        let mut response = (status, Json(ApiError { code: code.into(), message })).into_response();
        if status == StatusCode::UNAUTHORIZED {
            let challenge = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        if let Self::RateLimited { retry_seconds, .. } = self {
            response.headers_mut().insert(header::RETRY_AFTER, retry_seconds.into());
        }
        response
    }
}
