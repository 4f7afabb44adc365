//! `POST` to a receiver, with retries.

use std::io::Read;
use std::time::Duration;

use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::redirect::Policy;
use url::Url;

use crate::input::{http_client, send_with_retries};
use crate::{Error, secrets};

/// The most of a receiver's answer that an error quotes.
const QUOTED_BYTES: u64 = 300;

/// Why something was not delivered.
#[derive(Debug, Clone)]
pub struct Refusal {
    /// What the receiver said, or what kept it from answering.
    pub reason: String,
    /// Whether the fault is in this one request, so that the next is worth sending.
    pub is_particular: bool,
}

#[derive(Debug)]
pub(super) struct Receiver {
    client: Client,
    url: Url,
}

impl Receiver {
    /// The receiver at `path` below `base`, unless `base` ends with that path already.
    pub fn new(base: &str, path: &str, timeout: Option<Duration>) -> Result<Self, Error> {
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| Error::new("the receiver's URL must start with http:// or https://"))?;
        let (own, path) = (url.path().trim_end_matches('/').to_owned(), path.trim_matches('/'));
        if !own.ends_with(path) {
            url.set_path(&format!("{own}/{path}"));
        }
        // A redirect turns a POST into a GET, whose success would pass for a delivery.
        let mut client = http_client().redirect(Policy::none());
        if let Some(timeout) = timeout {
            client = client.timeout(timeout);
        }
        Ok(Self { client: client.build().map_err(|error| Error::new(error.to_string()))?, url })
    }

    /// The address without its credentials and query.
    pub fn address(&self) -> String {
        self.url.origin().ascii_serialization() + self.url.path()
    }

    pub fn post(&self, complete: impl Fn(RequestBuilder) -> RequestBuilder) -> Result<Response, Refusal> {
        let response = send_with_retries(|| complete(self.client.post(self.url.clone())))
            .map_err(|error| Refusal { reason: error.to_string(), is_particular: false })?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let mut body = Vec::new();
        let _ = response.take(QUOTED_BYTES).read_to_end(&mut body);
        let said = String::from_utf8_lossy(&body).split_whitespace().collect::<Vec<_>>().join(" ");
        let colon = if said.is_empty() { "" } else { ": " };
        Err(Refusal {
            reason: format!("the receiver answered {status}{colon}{}", secrets::mask(&said)),
            // Marquez and DataHub answer 500 to an event that they cannot store.
            is_particular: matches!(status.as_u16(), 400 | 409 | 413 | 422 | 500),
        })
    }
}
