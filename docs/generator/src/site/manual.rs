//! The hand-written pages: every Markdown file in `docs/`.
//!
//! They are written for a repository browser, so their links may leave `docs/`. On the site, a link
//! to a type's example leads to its reference page, and any other file is named by its path.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::Subject;
use crate::tools::{read, repository};

/// `proxmox-files.md` follows `proxmox.md`, and any other page comes where the `*` is.
const ORDER: [&str; 15] = [
    "getting-started.md",
    "switching.md",
    "importing.md",
    "warnings.md",
    "sandbox.md",
    "proxmox.md",
    "openstack.md",
    "google.md",
    "volcengine.md",
    "*",
    "coverage.md",
    "differences.md",
    "testing.md",
    "benchmark.md",
    "adding-a-resource.md",
];

/// The pictures in `docs/`.
pub const IMAGES: [&str; 1] = ["benchmark.svg"];

pub struct Page {
    pub file: String,
    pub title: String,
    pub text: String,
}

pub fn pages() -> Result<Vec<Page>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(repository().join("docs"))? {
        files.extend(entry?.file_name().into_string().ok().filter(|name| name.ends_with(".md")));
    }
    let rank = |file: &str| ORDER.iter().position(|known| *known == file);
    let parent = |file: &str| rank(&format!("{}.md", file.split('-').next()?));
    files.sort_by_key(|it| (rank(it).or(parent(it)).or(rank("*")), rank(it).is_none(), it.clone()));
    let page = |file: String| {
        let text = for_site(&read(&format!("docs/{file}"))?).context(format!("in docs/{file}"))?;
        let title = text.lines().find_map(|line| line.strip_prefix("# "));
        let title = title.with_context(|| format!("docs/{file} has no title"))?.to_owned();
        Ok(Page { file, title, text })
    };
    files.into_iter().map(page).collect()
}

/// Rewrites the links that leave `docs/`, and fails if one leads nowhere.
pub fn for_site(markdown: &str) -> Result<String> {
    let subjects: Vec<_> = ironbridge::clouds().into_iter().flat_map(Subject::all).collect();
    let (mut text, mut done) = (String::new(), 0);
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let target = match event {
            Event::Start(Tag::Link { dest_url, .. }) => dest_url,
            Event::Start(Tag::Image { dest_url, .. }) if !IMAGES.contains(&&*dest_url) => {
                bail!("the site has no image {dest_url}")
            }
            _ => continue,
        };
        let file = target.split('#').next().unwrap_or_default().trim_end_matches('/');
        let is_page = file.is_empty() || (file.ends_with(".md") && !file.contains('/'));
        let link = &markdown[range.clone()];
        if is_page || target.contains(':') || link.starts_with('<') {
            continue;
        }
        let path = file.strip_prefix("../").map_or(format!("docs/{file}"), str::to_owned);
        ensure!(repository().join(&path).exists(), "the link to {target} is broken");
        let label = link[1..].rsplit_once("](").or(link[1..].split_once(']'));
        let (label, _) = label.expect("a link has a label");
        let folder = path.trim_end_matches("/main.tf");
        text += &markdown[done..range.start];
        text += &match subjects.iter().find(|it| format!("examples/{}", it.path()) == folder) {
            Some(subject) => format!("[{label}]({}.md)", subject.path()),
            None if label.contains(&path) => label.to_owned(),
            None => format!("{label} (`{path}`)"),
        };
        done = range.end;
    }
    Ok(text + &markdown[done..])
}
