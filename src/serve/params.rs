//! What requests have in common: a time window, a page, and a body of limited size.

use std::io::Read;
use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Query, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::problem::Problem;
use crate::graph::Window;

/// The most bytes of a body, both as sent and unpacked.
pub(super) const MAX_BODY: usize = 16 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(60);
const MAX_LIMIT: usize = 1000;
const MAX_OFFSET: usize = 100_000;

/// The query string as a `T`, and the window and page that it asks for.
pub(super) struct Asked<T>(pub T, pub Window, pub Paging);

#[derive(Deserialize)]
struct Common {
    since: Option<Timestamp>,
    until: Option<Timestamp>,
    offset: Option<usize>,
    limit: Option<usize>,
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Asked<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let Query(Common { since, until, offset, limit }) = Query::try_from_uri(&parts.uri)?;
        let paging = Paging {
            offset: within("offset", offset.unwrap_or(0), 0..=MAX_OFFSET)?,
            limit: within("limit", limit.unwrap_or(50), 1..=MAX_LIMIT)?,
        };
        Ok(Self(Query::try_from_uri(&parts.uri)?.0, Window { since, at: until, ..Window::default() }, paging))
    }
}

pub(super) fn within(name: &str, value: usize, range: std::ops::RangeInclusive<usize>) -> Result<usize, Problem> {
    let outside =
        || Problem::new(StatusCode::BAD_REQUEST, format!("{name} must be from {} to {}", range.start(), range.end()));
    range.contains(&value).then_some(value).ok_or_else(outside)
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Paging {
    pub offset: usize,
    pub limit: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Paged<T> {
    pub items: Vec<T>,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Paging {
    pub fn end(self) -> usize {
        self.offset + self.limit
    }

    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> Paged<T> {
        let mut rest = all.into_iter().skip(self.offset);
        Paged { items: rest.by_ref().take(self.limit).collect(), next_offset: rest.next().map(|_| self.end()) }
    }
}

/// A request's body.
pub(super) struct Body {
    bytes: bytes::Bytes,
    is_gzip: bool,
    pub is_json: bool,
}

impl<S: Sync> FromRequest<S> for Body {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let (Parts { headers, .. }, body) = request.into_parts();
        let text =
            |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default().to_ascii_lowercase();
        let is_gzip = match text(header::CONTENT_ENCODING).as_str() {
            "" | "identity" => false,
            "gzip" => true,
            _ => return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, "a body must be plain or gzip")),
        };
        if text(header::CONTENT_LENGTH).parse().is_ok_and(|length: usize| length > MAX_BODY) {
            return Err(too_large());
        }
        let is_json = text(header::CONTENT_TYPE).starts_with("application/json");
        match tokio::time::timeout(BODY_PATIENCE, axum::body::to_bytes(body, MAX_BODY)).await {
            Ok(bytes) => Ok(Self { bytes: bytes.map_err(|_| too_large())?, is_gzip, is_json }),
            Err(_) => Err(Problem::new(StatusCode::REQUEST_TIMEOUT, "the body did not arrive within a minute")),
        }
    }
}

impl Body {
    pub fn text(self) -> Result<String, Problem> {
        let unreadable = |error| Problem::new(StatusCode::BAD_REQUEST, format!("cannot read the body: {error}"));
        let mut bytes = Vec::new();
        if self.is_gzip {
            let unpacked = flate2::read::MultiGzDecoder::new(&self.bytes[..]);
            unpacked.take(MAX_BODY as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        } else {
            bytes = self.bytes.into();
        }
        if bytes.len() > MAX_BODY {
            return Err(too_large());
        }
        let mut text = Vec::new();
        crate::input::decode(std::io::Cursor::new(bytes)).read_to_end(&mut text).map_err(unreadable)?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T, Problem> {
        let invalid = |error| {
            Problem::new(StatusCode::BAD_REQUEST, format!("the body is not the JSON that is expected: {error}"))
        };
        serde_json::from_str(&self.text()?).map_err(invalid)
    }
}

fn too_large() -> Problem {
    Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body may have at most {} MiB", MAX_BODY >> 20))
        .with_help("Read larger inputs with `unplan ingest`.")
}
