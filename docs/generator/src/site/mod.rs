//! Assembles the manual and the reference into a book, and has mdBook render it.

mod attributes;
mod html;
mod manual;
mod reference;

use std::fs;
use std::path::Path;

use anyhow::Result;

pub use self::manual::for_site as manual_page;
use self::reference::Page;
use crate::tools::{repository, run, tool, write};
use crate::{Role, Subject, Translation};

/// The files in `docs/generator/book` that mdBook reads as they are.
const FIXTURES: [&str; 4] = ["book.toml", "site.css", "site.js", "theme/head.hbs"];

/// Replaces `folder` with the site.
pub fn build(folder: &Path) -> Result<()> {
    let book = tempfile::tempdir()?;
    let (fixtures, source) = (repository().join("docs/generator/book"), book.path().join("src"));
    for name in FIXTURES {
        write(&book.path().join(name), fs::read(fixtures.join(name))?)?;
    }
    let mut front = fs::read_to_string(fixtures.join("index.md"))? + "\n## Manual\n\n";
    let mut summary = "[Ironbridge](index.md)\n\n# Manual\n\n".to_owned();
    for page in manual::pages()? {
        let entry = format!("- [{}]({})\n", page.title, page.file);
        front += &entry;
        summary += &entry;
        write(&source.join(&page.file), page.text)?;
    }
    for name in manual::IMAGES {
        write(&source.join(name), fs::read(repository().join("docs").join(name))?)?;
    }
    front += "\n## Reference\n\n| Provider | Resources | Data sources |\n|---|--:|--:|\n";
    summary += "\n# Reference\n\n";
    for cloud in ironbridge::clouds() {
        let translation = Translation::of(cloud)?;
        let provider = Subject::all(cloud)[0];
        let link = format!("[{}]({}.md)", reference::title(provider), provider.path());
        summary += &format!("- {link}\n");
        front += &format!("| {link} |");
        let page = Page { translation: &translation, subject: provider };
        write(&source.join(provider.path() + ".md"), page.text())?;
        for (role, heading) in [(Role::Resource, "Resources"), (Role::DataSource, "Data sources")] {
            let subjects = reference::in_order(cloud, role);
            front += &format!(" {} |", subjects.len());
            if subjects.is_empty() {
                continue;
            }
            let list = format!("{}/{}.md", role.folder(), cloud.name);
            summary += &format!("  - [{heading}]({list})\n");
            write(&source.join(list), page.list(heading, &subjects))?;
            for subject in subjects {
                summary +=
                    &format!("    - [{}]({}.md)\n", reference::title(subject), subject.path());
                write(&source.join(subject.path() + ".md"), Page { subject, ..page }.text())?;
            }
        }
        front += "\n";
    }
    write(&source.join("index.md"), front)?;
    write(&source.join("SUMMARY.md"), summary)?;
    run(tool("mdbook").arg("build").arg(book.path()).arg("--dest-dir").arg(folder)).map(drop)
}

/// Fails on a link to a page, an anchor or a file that the site lacks. It asks no other host.
pub fn check_links(folder: &Path) -> Result<()> {
    let mut lychee = tool("lychee");
    lychee.args(["--offline", "--include-fragments", "--no-progress", "--no-ignore", "--hidden"]);
    run(lychee.arg("--root-dir").arg(folder).arg(".").current_dir(folder)).map(drop)
}
