//! The parts of the user's CLI configuration that decide which provider gets installed.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::MIRROR;
use crate::adopt::engine::Engine;
use crate::adopt::files::TextFile;

#[derive(Default)]
pub struct CliConfig {
    pub has_shared_cache: bool,
    /// The file whose `provider_installation` block leaves out the project's mirror.
    pub hides_project_mirror: Option<PathBuf>,
}

impl CliConfig {
    pub fn read(engine: Engine) -> Result<Self> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let mut config =
            Self { has_shared_cache: variable("TF_PLUGIN_CACHE_DIR").is_some(), ..Self::default() };
        let files = variable("TF_CLI_CONFIG_FILE")
            .map_or_else(|| usual_files(engine), |file| vec![file.into()]);
        for path in files.into_iter().filter(|path| path.is_file()) {
            // The file is in HCL 1, which the parser for projects does not read, and holds tokens,
            // which a parser's error would quote. The switch itself is confirmed afterwards.
            let text = TextFile::read(&path)?.text;
            let sets = |name: &str| text.lines().any(|line| line.trim_start().starts_with(name));
            config.has_shared_cache |= sets("plugin_cache_dir");
            let names_mirror =
                ["\"", "\"./"].iter().any(|start| text.contains(&format!("{start}{MIRROR}\"")));
            if sets("provider_installation") && !names_mirror {
                config.hides_project_mirror = Some(path);
            }
        }
        Ok(config)
    }
}

fn usual_files(engine: Engine) -> Vec<PathBuf> {
    let Some(home) = std::env::home_dir() else { return Vec::new() };
    let own = Some(home.join(".tofurc")).filter(|path| engine == Engine::Tofu && path.exists());
    let further = std::fs::read_dir(home.join(".terraform.d")).into_iter().flatten().flatten();
    let further = further
        .map(|entry| entry.path())
        .filter(|path| Path::extension(path).is_some_and(|end| end == "tfrc"));
    [own.unwrap_or(home.join(".terraformrc"))].into_iter().chain(further).collect()
}
