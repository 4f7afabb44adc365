//! Every failure as JSON: `{"error": "…", "help": "…"}`.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::Error;

#[derive(Debug)]
pub(super) struct Problem(StatusCode, Error);

impl Problem {
    pub fn new(status: StatusCode, message: impl AsRef<str>) -> Self {
        Self(status, Error::new(message))
    }

    pub fn with_help(self, help: &str) -> Self {
        Self(self.0, self.1.with_help(help))
    }

    /// What was sent cannot be used.
    pub fn invalid(error: Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error)
    }

    /// Nothing has the name that was asked for.
    pub fn unknown(error: Error) -> Self {
        Self(StatusCode::NOT_FOUND, error)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, error)
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(StatusCode::BAD_REQUEST, rejection.body_text())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self(status, Error { message, help, line, .. }) = self;
        (status, Json(json!({"error": message, "help": help, "line": line}))).into_response()
    }
}
