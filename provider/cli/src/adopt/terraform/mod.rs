//! Adopts a Terraform or OpenTofu project: launchers go into the mirror that the engine looks for
//! in every project, under upstream's own address, and the lock file is pointed at them.

mod cli_config;
mod lock;
mod plan;
mod usage;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use ironbridge_core::{Cloud, Realm};

use self::cli_config::CliConfig;
use self::lock::{Entry, LOCK_FILE, LockFile};
use super::engine::Engine;
use super::report::Report;
use super::{Arguments, Project, files, launcher, versions};
use crate::attach::{self, REGISTRIES};

const MIRROR: &str = "terraform.d/plugins";
const PLATFORMS: [&str; 4] = ["darwin_amd64", "darwin_arm64", "linux_amd64", "linux_arm64"];

pub struct TerraformProject<'a> {
    engine: Engine,
    arguments: &'a Arguments,
    providers: Vec<Locked>,
}

/// One of our clouds, as the lock file has it.
struct Locked {
    cloud: &'static Cloud,
    entry: Entry,
}

impl Locked {
    /// Holds upstream's lock entry, for `--undo` in any clone.
    fn saved_entry(&self) -> PathBuf {
        Path::new(".ironbridge").join(format!("{}.lock.txt", self.cloud.name))
    }

    /// The provider's folders in the mirror, for both engines.
    fn folders(&self) -> [PathBuf; 2] {
        REGISTRIES.map(|host| Path::new(MIRROR).join(host).join(self.cloud.upstream.source))
    }

    /// Build metadata meets every constraint but an exact pin, and keeps our launcher apart from
    /// the Go binary in a shared plugin cache.
    fn our_version(&self) -> String {
        let suffix = if self.entry.is_pinned_exactly() { "" } else { "+ironbridge" };
        format!("{}{suffix}", self.entry.version.split('+').next().unwrap_or_default())
    }

    fn launcher_name(&self) -> String {
        format!("terraform-provider-{}", self.cloud.name)
    }

    /// An `init -upgrade` can put the Go provider back, and the project is then adopted anew.
    fn is_adopted(&self) -> bool {
        self.entry.is_for(
            &self.folders()[0]
                .join(&self.entry.version)
                .join(PLATFORMS[0])
                .join(self.launcher_name()),
        )
    }

    fn uninstall(&self) -> Result<()> {
        files::remove(&usage::data_folder().join("providers").join(&self.entry.address))
    }
}

/// OpenTofu writes its own registry's host into the lock file.
pub fn engine_of_lock_file() -> Result<Engine> {
    let is_tofu =
        LockFile::read()?.entries.iter().any(|entry| entry.address.starts_with(REGISTRIES[1]));
    Ok(if is_tofu { Engine::Tofu } else { Engine::Terraform })
}

impl<'a> TerraformProject<'a> {
    pub fn open(engine: Engine, arguments: &'a Arguments) -> Result<Self> {
        let host = REGISTRIES[usize::from(engine == Engine::Tofu)];
        let lock = LockFile::read()?;
        let locked = |&cloud: &&'static Cloud| {
            Some(Locked {
                cloud,
                entry: lock.entry(&format!("{host}/{}", cloud.upstream.source))?.clone(),
            })
        };
        Ok(Self {
            engine,
            arguments,
            providers: arguments.clouds.iter().filter_map(locked).collect(),
        })
    }

    fn check_installation(&self, provider: &Locked, report: &mut Report) -> Result<()> {
        let (source, config) = (provider.cloud.upstream.source, CliConfig::read(self.engine)?);
        let folder = &provider.folders()[0];
        files::require_committable(
            &[
                Path::new(LOCK_FILE),
                &folder.join(provider.launcher_name()),
                &provider.saved_entry(),
            ],
            report,
        );
        if let Some(file) = &config.hides_project_mirror {
            report.refuse(
                format!(
                    "The provider_installation block in {} hides a project's own mirror.",
                    file.display()
                ),
                format!(
                    "Give this project a copy of that file, named in TF_CLI_CONFIG_FILE, with \
                     `filesystem_mirror {{ path = \"{MIRROR}\" }}` first in that block."
                ),
            );
        }
        if config.has_shared_cache && provider.entry.is_pinned_exactly() {
            report.refuse(
                format!("{source} is pinned exactly, so Ironbridge would take its place in the shared plugin cache, for other projects too."),
                format!("Loosen the pin to \"~> {}\" and run `{} init -upgrade`, or turn the cache off.", provider.entry.version, self.engine.program()),
            );
        }
        if !provider.saved_entry().exists()
            && provider.folders().iter().any(|folder| folder.exists())
        {
            report.refuse(
                format!(
                    "{MIRROR} holds a copy of {source}, which Ironbridge would have to replace."
                ),
                "Move that copy to a mirror outside the project, such as ~/.terraform.d/plugins.",
            );
        }
        Ok(())
    }

    /// Installs what the lock file says, without touching the back end.
    async fn init(&self) -> Result<()> {
        self.engine
            .run(&["init", "-backend=false", "-input=false", "-no-color"], &[])
            .await
            .map(drop)
    }

    fn place_launchers(&self, provider: &Locked, report: &mut Report) -> Result<()> {
        let lock = LockFile::read()?;
        files::write(&provider.saved_entry(), &provider.entry.text, report)?;
        for folder in provider.folders() {
            files::remove(&folder)?;
            launcher::protect_line_ends(&folder, report)?;
            for platform in PLATFORMS {
                let path = folder
                    .join(provider.our_version())
                    .join(platform)
                    .join(provider.launcher_name());
                launcher::write(&path, provider.cloud, report)?;
            }
        }
        // The lock goes last: until it changes, a later run starts over, with the Go provider.
        let hash = lock::package_hash(
            &provider.launcher_name(),
            launcher::script(provider.cloud).as_bytes(),
        );
        lock.replace(
            &provider.entry.address,
            &provider.entry.repointed(&provider.our_version(), &hash),
            report,
        )
    }

    async fn restore(&self, providers: &[&Locked], report: &mut Report) -> Result<()> {
        for provider in providers {
            let lock = LockFile::read()?;
            let entry = lock
                .entry(&provider.entry.address)
                .context("the lock file has lost an entry")?
                .clone();
            if (Locked { cloud: provider.cloud, entry }).is_adopted() {
                lock.replace(
                    &provider.entry.address,
                    &files::TextFile::read(&provider.saved_entry())?.text,
                    report,
                )?;
            }
            provider.uninstall()?;
            for path in provider.folders().into_iter().chain([provider.saved_entry()]) {
                report.touched(&path);
                files::remove(&path)?;
            }
        }
        self.init()
            .await
            .context("the files are restored, but the Go provider is not installed again")
    }
}

impl Project for TerraformProject<'_> {
    async fn check(&self, report: &mut Report) -> Result<()> {
        report.clouds.extend(self.providers.iter().map(|provider| provider.cloud.name));
        let pending: Vec<_> =
            self.providers.iter().filter(|provider| !provider.is_adopted()).collect();
        if pending.is_empty() {
            return Ok(());
        }
        for provider in &pending {
            versions::require_supported(
                provider.cloud,
                self.engine,
                &provider.entry.version,
                report,
            )?;
            self.check_installation(provider, report)?;
        }
        let clouds: Vec<_> = pending.iter().map(|provider| provider.cloud).collect();
        usage::require_served(self.engine, &clouds, report).await?;
        if !report.obstacles.is_empty() {
            return Ok(());
        }
        let extra = &self.arguments.plan_arguments;
        let theirs = plan::steps(self.engine, extra, &[])
            .await
            .context("the project must first plan under the Go provider")?;
        match plan::steps(self.engine, extra, &attach::serve(&clouds, &Realm::Real).await?).await {
            Ok(ours) => report.compare(&theirs, &ours),
            Err(error) => {
                report.refuse("The project does not plan under Ironbridge.", format!("{error:#}"))
            }
        }
        Ok(())
    }

    async fn switch(&self, report: &mut Report) -> Result<()> {
        let pending: Vec<_> =
            self.providers.iter().filter(|provider| !provider.is_adopted()).collect();
        for provider in &pending {
            self.place_launchers(provider, report)?;
        }
        let clouds: Vec<_> = self.providers.iter().map(|provider| provider.cloud).collect();
        let take_effect = async {
            self.providers.iter().try_for_each(Locked::uninstall)?;
            self.init().await?;
            launcher::confirm(
                self.engine,
                &[vec!["validate".to_owned(), "-no-color".to_owned()]],
                &clouds,
            )
            .await
        };
        if let Err(error) = take_effect.await {
            self.restore(&pending, report).await.with_context(|| format!("{error:#}"))?;
            bail!("{error:#}\nThe project's files are as they were.");
        }
        Ok(())
    }

    async fn undo(&self, report: &mut Report) -> Result<()> {
        let adopted: Vec<_> =
            self.providers.iter().filter(|provider| provider.saved_entry().exists()).collect();
        report.clouds.extend(adopted.iter().map(|provider| provider.cloud.name));
        if adopted.is_empty() { Ok(()) } else { self.restore(&adopted, report).await }
    }
}
