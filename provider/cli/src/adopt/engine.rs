//! Runs the user's own engine, in the project's folder.

use std::ffi::OsStr;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::Serialize;
use serde_json::Value as Json;
use tokio::process::Command;

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    Terraform,
    Tofu,
    Pulumi,
}

pub type Environment<'a> = &'a [(&'a str, String)];

impl Engine {
    pub fn program(self) -> &'static str {
        match self {
            Self::Terraform => "terraform",
            Self::Tofu => "tofu",
            Self::Pulumi => "pulumi",
        }
    }

    /// The command's output. If it fails, the error holds what it said about that.
    pub async fn run(
        self,
        arguments: &[impl AsRef<OsStr>],
        environment: Environment<'_>,
    ) -> Result<Vec<u8>> {
        let program = self.program();
        let mut command = Command::new(program);
        command.args(arguments).envs(environment.iter().cloned()).stdin(Stdio::null());
        let output = command.output().await.with_context(|| format!("cannot run {program}"))?;
        let verb = arguments.first().map_or(OsStr::new(""), AsRef::as_ref).display();
        ensure!(output.status.success(), "`{program} {verb}` failed:\n{}", complaints(&output));
        Ok(output.stdout)
    }

    /// Null if the command prints nothing.
    pub async fn json(
        self,
        arguments: &[impl AsRef<OsStr>],
        environment: Environment<'_>,
    ) -> Result<Json> {
        let output = self.run(arguments, environment).await?;
        if output.trim_ascii().is_empty() {
            return Ok(Json::Null);
        }
        serde_json::from_slice(&output)
            .with_context(|| format!("{} did not print JSON", self.program()))
    }
}

/// The error stream, and the errors in a Pulumi preview's JSON; not the rest, which holds state.
fn complaints(output: &std::process::Output) -> String {
    let json: Json = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let errors = items(&json["diagnostics"]).iter().filter(|each| each["severity"] == "error");
    let messages: String = errors.map(|each| text(&each["message"])).collect();
    (messages + &String::from_utf8_lossy(&output.stderr)).trim().to_owned()
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}
