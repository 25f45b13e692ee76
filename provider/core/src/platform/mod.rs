//! Whatever depends on the operating system. Other code uses only what both variants offer.

#[cfg(any(not(unix), test))]
#[cfg_attr(unix, expect(dead_code, reason = "compiled here only to keep it compiling"))]
mod portable;
#[cfg(unix)]
mod unix;

use std::io;
use std::path::Path;

#[cfg(not(unix))]
pub use portable::*;
#[cfg(unix)]
pub use unix::*;

/// A request to stop.
#[derive(PartialEq)]
pub enum Stop {
    /// Ctrl-C, which the terminal sends to our children as well.
    Interrupt,
    Terminate,
}

/// Puts a file in place in one step. One that is there keeps its permissions and any link to it.
pub fn write_whole(path: &Path, content: &str) -> io::Result<()> {
    match path.canonicalize() {
        Ok(existing) => {
            let permissions = existing.metadata()?.permissions();
            write_then(&existing, content, |path| std::fs::set_permissions(path, permissions))
        }
        Err(_) => write_then(path, content, |path| set_mode(path, 0o644)),
    }
}

/// In one step too, since an engine may be starting the old file.
pub fn write_executable(path: &Path, content: &str) -> io::Result<()> {
    write_then(path, content, |path| set_mode(path, 0o755))
}

fn write_then(
    path: &Path,
    content: &str,
    permit: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
    std::fs::write(&file, content)?;
    permit(&file)?;
    Ok(file.persist(path)?)
}

/// This platform as the engines name it: `linux_amd64`.
pub fn engine_name() -> String {
    let system = std::env::consts::OS.replace("macos", "darwin");
    let processor = std::env::consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    format!("{system}_{processor}")
}
