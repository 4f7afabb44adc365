//! The HTTP transport, set up as OpenLineage's own clients are.

use std::io::Write;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use serde_json::Value;

use crate::Error;
use crate::export::delivery::{Receiver, Refusal};

/// Where and how events are sent.
#[derive(Clone, Default)]
pub struct Settings {
    /// The receiver. Without one, events are only printed.
    pub url: Option<String>,
    /// The path below it, if that is not `api/v1/lineage`.
    pub endpoint: Option<String>,
    /// Sent as a bearer token.
    pub api_key: Option<String>,
    /// Whether bodies are compressed.
    pub gzip: bool,
    /// How long to wait for an answer.
    pub timeout: Option<Duration>,
}

impl Settings {
    /// The settings for `url`, or for the receiver that the environment names. The file named by `OPENLINEAGE_CONFIG`
    /// comes before the `OPENLINEAGE__TRANSPORT__` variables, and those before the short ones.
    pub fn from_environment(url: Option<&str>) -> Result<Self, Error> {
        let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
        if url.is_none() && variable("OPENLINEAGE_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")) {
            return Ok(Self::default());
        }
        let file = variable("OPENLINEAGE_CONFIG").map(|path| read_yaml(&path)).transpose()?.unwrap_or_default();
        let setting = |path: &str| match file.pointer(&format!("/transport/{path}")) {
            Some(Value::String(text)) => Some(text.clone()),
            Some(Value::Number(number)) => Some(number.to_string()),
            _ => variable(&format!("OPENLINEAGE__TRANSPORT__{}", path.replace('/', "__").to_uppercase())),
        };
        let unsupported = |what: &str, kind: &str| {
            Error::new(format!("OpenLineage is configured with the {what} `{kind}`, which unplan does not have"))
                .with_help(
                    "Use the http transport with an api_key, or set OPENLINEAGE_DISABLED=true to print the events.",
                )
        };
        match setting("type").as_deref() {
            None | Some("http" | "async_http") => {}
            Some(_) if url.is_some() => {}
            Some("console" | "noop") => return Ok(Self::default()),
            Some(kind) => return Err(unsupported("transport", kind)),
        }
        if let Some(kind) = setting("auth/type").filter(|kind| kind != "api_key") {
            return Err(unsupported("authentication", &kind));
        }
        let seconds = |text: String| {
            let timeout = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            timeout.ok_or_else(|| Error::new(format!("OpenLineage's timeout `{text}` is not a number of seconds")))
        };
        let configured = setting("url").or_else(|| variable("OPENLINEAGE_URL"));
        // A key that was set up together with one receiver is not for another.
        let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
        if url.zip(configured.as_deref()).is_some_and(|(given, configured)| origin(given) != origin(configured)) {
            return Ok(Self { url: url.map(str::to_owned), ..Self::default() });
        }
        Ok(Self {
            url: url.map(str::to_owned).or(configured),
            endpoint: setting("endpoint").or_else(|| variable("OPENLINEAGE_ENDPOINT")),
            api_key: (setting("auth/apiKey").or_else(|| setting("auth/api_key")))
                .or_else(|| variable("OPENLINEAGE_API_KEY")),
            gzip: setting("compression").is_some_and(|codec| codec.eq_ignore_ascii_case("gzip")),
            timeout: setting("timeout").map(seconds).transpose()?,
        })
    }
}

fn read_yaml(path: &str) -> Result<Value, Error> {
    let fault = |cause: String| Error::new(format!("cannot read OPENLINEAGE_CONFIG, {path}: {cause}"));
    let file = std::fs::File::open(path).map_err(|error| fault(error.to_string()))?;
    serde_norway::from_reader(crate::input::decode(file)).map_err(|error| fault(error.to_string()))
}

/// Sends events one by one, and tries again where that may help.
pub struct Transport {
    receiver: Receiver,
    settings: Settings,
}

impl Transport {
    /// A transport, if `settings` name a receiver.
    pub fn new(settings: Settings) -> Result<Option<Self>, Error> {
        let Some(url) = &settings.url else { return Ok(None) };
        let receiver = Receiver::new(url, settings.endpoint.as_deref().unwrap_or("api/v1/lineage"), settings.timeout)?;
        Ok(Some(Self { receiver, settings }))
    }

    /// Where events go, without credentials.
    pub fn address(&self) -> String {
        self.receiver.address()
    }

    /// Delivers one event.
    pub fn send(&self, event: &Value) -> Result<(), Refusal> {
        let mut body = event.to_string().into_bytes();
        if self.settings.gzip {
            let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
            body = encoder.write_all(&body).and_then(|()| encoder.finish()).expect("memory takes every write");
        }
        let sent = self.receiver.post(|mut request| {
            if let Some(key) = &self.settings.api_key {
                request = request.bearer_auth(key);
            }
            if self.settings.gzip {
                request = request.header(CONTENT_ENCODING, "gzip");
            }
            request.header(CONTENT_TYPE, "application/json").body(body.clone())
        });
        sent.map(drop)
    }
}
