//! Reads tokens and credential files, which a setting gives either as a path or as the text.

use std::path::{Path, PathBuf};

use ironbridge_core::prelude::*;
use serde_json::Value as Json;

/// A credential and the setting or variable that gave it. Errors name only the latter: what is no
/// valid path may be a key with a typing error.
pub struct Given {
    pub by: &'static str,
    pub path_or_text: Secret,
}

impl Given {
    pub fn text(&self) -> Result<Secret> {
        let given = self.path_or_text.expose();
        let path = with_home(given);
        let bytes = match path.exists() {
            true => std::fs::read(path).map_err(|error| {
                Error::new(format!("Cannot read the file that {} names: {error}.", self.by))
            })?,
            false => given.as_bytes().to_vec(),
        };
        // This follows a byte-order mark, as editors and shells on Windows write one.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        match text.trim() {
            "" => Err(Error::new(format!("The credential that {} gives is empty.", self.by))),
            text => Ok(text.into()),
        }
    }

    pub fn json(&self) -> Result<Json> {
        let (by, text) = (self.by, self.text()?);
        let is_file = with_home(self.path_or_text.expose()).exists();
        if !is_file && !text.expose().starts_with('{') {
            return Err(Error::new(format!("{by} is neither JSON nor the path of a file.")));
        }
        serde_json::from_str(text.expose()).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            Error::new(format!("The credentials in {by} are not valid JSON, at {line}:{column}."))
        })
    }
}

fn with_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// The parts of a credential file that no message may quote.
pub fn secrets_in(file: &Json) -> Vec<Secret> {
    let of_field = |(name, value): (&String, &Json)| match value.as_str() {
        Some(text) if ["private_key", "client_secret", "refresh_token"].contains(&&**name) => {
            vec![text.into()]
        }
        _ => secrets_in(value),
    };
    file.as_object().into_iter().flatten().flat_map(of_field).collect()
}
