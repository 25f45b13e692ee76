//! Where the programs and data that tests need are found.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ironbridge_core::Cloud;

use crate::Tier;

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in the repository")
}

/// The binary under test: `IRONBRIDGE_BIN`, or else the one that Cargo built for this test run.
pub fn ironbridge() -> PathBuf {
    path_from("IRONBRIDGE_BIN")
        .or_else(|| path_from("CARGO_BIN_EXE_ironbridge"))
        .expect("run this through `cargo test`, or set IRONBRIDGE_BIN to the binary's path")
}

/// The upstream Terraform provider of a cloud, from `IRONBRIDGE_PEER_<CLOUD>` or `make tools`.
pub fn peer(cloud: &Cloud) -> Option<PathBuf> {
    let installed = repository().join(format!(".tools/bin/terraform-provider-{}", cloud.name));
    path_from(&format!("IRONBRIDGE_PEER_{}", cloud.name.to_uppercase()))
        .or(installed.exists().then_some(installed))
}

/// A path in `.tools`, where the tiers other than the base tier install their tools.
#[track_caller]
pub fn get_tool_path(relative_path: &str) -> PathBuf {
    Tier::Engines.assert_available();
    repository().join(".tools").join(relative_path)
}

/// The folder of upstream's schemas and recordings, from `IRONBRIDGE_REFERENCE`.
pub fn reference() -> Option<PathBuf> {
    path_from("IRONBRIDGE_REFERENCE")
}

/// Whether a switch such as `IRONBRIDGE_TEST_ALL` is set to 1.
pub fn is_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| value == "1")
}

/// `PATH` with the pinned engines in front.
pub fn search_path() -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = [repository().join(".tools/bin")].into_iter().chain(env::split_paths(&inherited));
    env::join_paths(folders).expect("the repository's path holds no colon")
}

/// Searches `.tools/bin`, then `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let search_path = search_path();
    let mut candidates = env::split_paths(&search_path).map(|directory| directory.join(name));
    candidates.find(|path| path.is_file())
}

/// Commands run in other folders, so a relative path is taken from the repository's root.
fn path_from(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(|path| repository().join(path))
}
