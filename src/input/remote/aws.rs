//! The AWS profile, which `object_store` leaves to its caller. It reads the variables and a machine's role itself.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::{env, fs, io};

use futures::future::{BoxFuture, ready};
use jiff::{SignedDuration, Timestamp};
use object_store::CredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential};
use serde::Deserialize;

/// Settings of a profile whose keys must be fetched, which the `aws` command knows how to do.
const FETCHED: [&str; 4] = ["role_arn", "sso_session", "sso_start_url", "credential_process"];

/// A client set up from the `AWS_*` variables, and from the profile for what they leave open.
pub(super) fn builder() -> io::Result<AmazonS3Builder> {
    let chosen = env::var("AWS_PROFILE").ok().filter(|name| !name.is_empty());
    let name = chosen.as_deref().unwrap_or("default");
    let mut profile = section("AWS_CONFIG_FILE", "config", &[&format!("profile {name}"), name]);
    profile.extend(section("AWS_SHARED_CREDENTIALS_FILE", "credentials", &[name]));

    let mut builder = AmazonS3Builder::from_env();
    let mut settings = vec![("region", AmazonS3ConfigKey::Region), ("endpoint_url", AmazonS3ConfigKey::Endpoint)];
    if builder.get_config_value(&AmazonS3ConfigKey::AccessKeyId).is_none() {
        if chosen.is_some() && profile.is_empty() {
            return Err(io::Error::other(format!("AWS_PROFILE names `{name}`, and there is no such profile")));
        } else if FETCHED.iter().any(|setting| profile.contains_key(*setting)) {
            builder =
                builder.with_credentials(Arc::new(AwsCommand { profile: name.to_owned(), last: Mutex::default() }));
        } else {
            settings.extend([
                ("aws_access_key_id", AmazonS3ConfigKey::AccessKeyId),
                ("aws_secret_access_key", AmazonS3ConfigKey::SecretAccessKey),
                ("aws_session_token", AmazonS3ConfigKey::Token),
            ]);
        }
    }
    for (setting, key) in settings {
        if let (Some(value), None) = (profile.get(setting), builder.get_config_value(&key)) {
            builder = builder.with_config(key, value);
        }
    }
    Ok(builder)
}

/// The `key = value` lines under any of `headings`, in the file that `variable` names or else in `~/.aws/<file>`.
fn section(variable: &str, file: &str, headings: &[&str]) -> HashMap<String, String> {
    let path = env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".aws").join(file)));
    let text = path.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    let mut inside = false;
    let mut settings = HashMap::new();
    for line in text.lines().map(str::trim) {
        if let Some((heading, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            inside = headings.contains(&heading.trim());
        } else if let Some((key, value)) = line.split_once('=').filter(|_| inside) {
            settings.insert(key.trim().to_ascii_lowercase(), value.trim().to_owned());
        }
    }
    settings
}

/// Keys from `aws configure export-credentials`, fetched again shortly before they expire.
#[derive(Debug)]
struct AwsCommand {
    profile: String,
    last: Mutex<Option<(Arc<AwsCredential>, Timestamp)>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Exported {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<Timestamp>,
}

impl AwsCommand {
    fn keys(&self) -> io::Result<Arc<AwsCredential>> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((keys, expiry)) = last.as_ref()
            && expiry.duration_since(Timestamp::now()) > SignedDuration::from_mins(1)
        {
            return Ok(Arc::clone(keys));
        }
        let failed =
            || io::Error::other(format!("`aws configure export-credentials` gave no keys for `{}`", self.profile));
        let mut command = Command::new("aws");
        command.args(["configure", "export-credentials", "--format", "process", "--profile", &self.profile]);
        let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().map_err(|_| failed())?;
        let exported: Exported = serde_json::from_slice(&output.stdout).map_err(|_| failed())?;
        let Exported { access_key_id: key_id, secret_access_key: secret_key, session_token: token, expiration } =
            exported;
        let keys = Arc::new(AwsCredential { key_id, secret_key, token });
        *last = Some((Arc::clone(&keys), expiration.unwrap_or(Timestamp::MAX)));
        Ok(keys)
    }
}

impl CredentialProvider for AwsCommand {
    type Credential = AwsCredential;

    fn get_credential<'a: 'future, 'future>(&'a self) -> BoxFuture<'future, object_store::Result<Arc<AwsCredential>>> {
        Box::pin(ready(self.keys().map_err(|error| object_store::Error::Generic { store: "S3", source: error.into() })))
    }
}
