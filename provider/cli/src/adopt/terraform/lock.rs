//! The dependency lock file. One entry is swapped at a time, and the rest stays byte for byte.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use base64::prelude::{BASE64_STANDARD, Engine};
use hcl_edit::Span;
use hcl_edit::structure::Block;

use super::usage::string_attribute;
use crate::adopt::files::TextFile;
use crate::adopt::report::Report;
use crate::module::parse_hcl;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

pub struct LockFile {
    file: TextFile,
    pub entries: Vec<Entry>,
}

/// One `provider` block.
#[derive(Clone)]
pub struct Entry {
    pub address: String,
    pub version: String,
    pub text: String,
    constraints: Option<String>,
    span: Range<usize>,
}

impl LockFile {
    pub fn read() -> Result<Self> {
        let path = Path::new(LOCK_FILE);
        ensure!(
            path.exists(),
            "there is no {LOCK_FILE}; run `terraform init` or `tofu init` first"
        );
        let file = TextFile::read(path)?;
        let entry = |block: &Block| {
            let span = block.span()?;
            Some(Entry {
                address: block.labels.first()?.as_str().to_owned(),
                version: string_attribute(&block.body, "version")?.to_owned(),
                constraints: string_attribute(&block.body, "constraints").map(str::to_owned),
                text: file.text[span.clone()].to_owned(),
                span,
            })
        };
        let entries =
            parse_hcl(path, &file.text)?.get_blocks("provider").filter_map(entry).collect();
        Ok(Self { file, entries })
    }

    pub fn entry(&self, address: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.address == address)
    }

    pub fn replace(&self, address: &str, block: &str, report: &mut Report) -> Result<()> {
        let span = self
            .entry(address)
            .with_context(|| format!("{LOCK_FILE} has no {address}"))?
            .span
            .clone();
        let mut text = self.file.text.clone();
        text.replace_range(span, &block.lines().collect::<Vec<_>>().join(self.file.line_ending()));
        self.file.replace(Path::new(LOCK_FILE), &text, report)
    }
}

impl Entry {
    pub fn is_pinned_exactly(&self) -> bool {
        let mut constraints = self.constraints.iter().flat_map(|all| all.split(','));
        constraints.any(|each| !each.trim_start().starts_with(['<', '>', '~', '!']))
    }

    /// Whether the entry locks the package whose only file is `launcher`.
    pub fn is_for(&self, launcher: &Path) -> bool {
        let name = launcher.file_name().unwrap_or_default().to_string_lossy();
        std::fs::read(launcher)
            .is_ok_and(|content| self.text.contains(&package_hash(&name, &content)))
    }

    /// The entry for another package, laid out as the engines write it.
    pub fn repointed(&self, version: &str, hash: &str) -> String {
        let head = match &self.constraints {
            Some(constraints) => {
                format!("  version     = {version:?}\n  constraints = {constraints:?}")
            }
            None => format!("  version = {version:?}"),
        };
        format!("provider {:?} {{\n{head}\n  hashes = [\n    {hash:?},\n  ]\n}}", self.address)
    }
}

/// The `h1:` hash of a package of one file.
pub fn package_hash(name: &str, content: &[u8]) -> String {
    let hex = hex::encode(digest(&SHA256, content));
    format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, format!("{hex}  {name}\n").as_bytes())))
}
