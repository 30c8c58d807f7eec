use crate::Limit;

pub type Result<T> = std::result::Result<T, Error>;

/// Why work with a model stopped. The work so far is whole, and can be carried on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the model settings in {origin} cannot be used: {fault}")]
    Settings { origin: String, fault: String },
    #[error("{model} {} ({detail}). {}", failure.what(), failure.advice())]
    Model { model: String, failure: Failure, detail: String },
    #[error("the model has used up its budget of {0}. Raise `{key}` under [budget] in the model \
             settings", key = .0.key())]
    OverBudget(Limit),
    #[error("the work was cancelled")]
    Cancelled,
    #[error("the image cannot be sent to a model: {0}")]
    Image(String),
    /// A tool or the supervisor failed in a way that the model cannot mend.
    #[error(transparent)]
    Host(#[from] anyhow::Error),
}

/// How a provider or its model let us down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Throttled, overloaded, out of reach or broken off. Only this one is retried.
    Unavailable,
    Billing,
    Unauthorized,
    Rejected,
    Unreadable,
    ContextFull,
    Refused,
    CutOff,
    BadAnswer,
    Repeating,
}

impl Failure {
    fn what(self) -> &'static str {
        match self {
            Self::Unavailable => "is not available",
            Self::Billing => "has no credit or quota left",
            Self::Unauthorized => "did not accept the key",
            Self::Rejected => "rejected the request",
            Self::Unreadable => "sent a response that Reflex cannot read",
            Self::ContextFull => "has no room for this much text",
            Self::Refused => "declined to answer",
            Self::CutOff => "keeps running out of room for its reply",
            Self::BadAnswer => "gave no usable answer",
            Self::Repeating => "keeps repeating itself",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Unavailable => "Check its address, or try again later",
            Self::Billing => "Add credit or raise the spending limit with the provider",
            Self::Unauthorized => "Check the key, and that it may use this model",
            Self::Rejected | Self::Unreadable => {
                "Check the model's name, address and protocol in the model settings"
            }
            Self::ContextFull => "Give it a smaller task, or choose a model with a larger context",
            Self::CutOff => "Raise its `max_output_tokens` in the model settings",
            Self::Refused | Self::BadAnswer | Self::Repeating => {
                "Reword the task, or choose another model"
            }
        }
    }
}
