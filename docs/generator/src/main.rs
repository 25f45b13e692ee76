//! `ironbridge-docs FOLDER` builds the site there. `make docs` first installs what it runs.

use anyhow::{Context, Result};
use ironbridge_docs::site;

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("usage: ironbridge-docs FOLDER")?;
    let folder = std::path::absolute(folder)?;
    site::build(&folder)?;
    site::check_links(&folder)?;
    println!("Open {}", folder.join("index.html").display());
    Ok(())
}
