//! Storages, and the files on them: images, templates, snippets and backups.

mod download;
mod file;
mod lookups;
mod place;
mod source;

pub use download::Download;
pub use file::File;
pub use lookups::{Datastores, FileLookup};
