//! Who may ask: the holder of the token, if there is one, and never another site's page.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderName, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::Shared;
use super::problem::Problem;

/// No answer may be framed, embedded, cached or taken for another type. The page has a stricter policy of its own.
const PROTECTIONS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, "frame-ancestors 'none'"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    // The page holds no lineage, and must open from a link and in order to ask for the token.
    let is_page = request.uri().path() == "/";
    let mut response = match admit(request.headers(), shared.token.as_deref(), is_page) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    for (name, value) in PROTECTIONS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}

fn admit(headers: &HeaderMap, token: Option<&str>, is_page: bool) -> Result<(), Problem> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text("host").unwrap_or_default();
    // A site that points its own name at 127.0.0.1 is, for the browser, of this server's origin.
    if token.is_none() && !is_loopback(host) {
        let problem = Problem::new(StatusCode::FORBIDDEN, "without a token, this server answers only as localhost");
        return Err(problem.with_help("Open it as localhost, or start it with UNPLAN_TOKEN set."));
    }
    if is_page {
        return Ok(());
    }
    // Browsers send `Sec-Fetch-Site` only to localhost and over HTTPS. It stays right behind a proxy.
    let is_foreign = match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, from)| !from.eq_ignore_ascii_case(host)),
        (None, None) => false,
    };
    if is_foreign {
        return Err(Problem::new(StatusCode::FORBIDDEN, "this server does not answer another site's page"));
    }
    let Some(token) = token else { return Ok(()) };
    let given = text("authorization").and_then(|value| value.split_once(' '));
    match given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        Some((_, given)) if given.trim().as_bytes().ct_eq(token.as_bytes()).into() => Ok(()),
        _ => Err(Problem::new(StatusCode::UNAUTHORIZED, "the token is missing or wrong")
            .with_help("Send it as `Authorization: Bearer TOKEN`.")),
    }
}

fn is_loopback(host: &str) -> bool {
    let Ok(authority) = host.parse::<Authority>() else { return false };
    let name = authority.host().trim_matches(['[', ']']);
    name.eq_ignore_ascii_case("localhost") || name.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}
