//! The test tiers, which differ in the programs and services that they need.

use std::sync::OnceLock;

use anyhow::{Result, ensure};
use libtest_mimic::Trial;

use crate::live_proxmox::{self, Target};
use crate::{isolation, lab, programs};

/// A trial belongs to [`Tier::Base`] unless it is assigned to another tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    /// Needs only the binary.
    Base,
    /// Also has the engines, their language hosts and the upstream providers.
    Engines,
    /// Has the engines and the OpenStack lab.
    OpenStack,
    /// Has the engines, the SDK generator, the site's tools and a browser.
    Sdks,
    /// Has a real Proxmox VE that the user names.
    Proxmox,
}

static RUNNING_TIERS: OnceLock<Vec<Tier>> = OnceLock::new();

impl Tier {
    pub const ALL: [Self; 5] =
        [Self::Base, Self::Engines, Self::OpenStack, Self::Sdks, Self::Proxmox];

    /// Its value in `IRONBRIDGE_TIER`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Engines => "engines",
            Self::OpenStack => "openstack",
            Self::Sdks => "sdks",
            Self::Proxmox => "proxmox",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tier| tier.name() == name)
    }

    pub fn from_trial(trial: &Trial) -> Self {
        Self::from_name(trial.kind()).unwrap_or(Self::Base)
    }

    pub fn assign(self, trial: Trial) -> Trial {
        trial.with_kind(if self == Self::Base { "" } else { self.name() })
    }

    pub fn assign_all(self, trials: impl IntoIterator<Item = Trial>) -> Vec<Trial> {
        trials.into_iter().map(|trial| self.assign(trial)).collect()
    }

    /// Fails a trial that uses a prerequisite of this tier while it is assigned to a tier without
    /// it. Such a trial would otherwise pass only where the prerequisite happens to be installed.
    #[track_caller]
    pub fn assert_available(self) {
        let Some(running_tiers) = RUNNING_TIERS.get() else { return };
        let includes_self = |running: &Self| match self {
            Self::Engines => [Self::Engines, Self::OpenStack, Self::Sdks].contains(running),
            _ => *running == self,
        };
        assert!(running_tiers.iter().any(includes_self), "assign this test to `Tier::{self:?}`");
    }

    pub(crate) fn set_running(tiers: &[Self]) {
        RUNNING_TIERS.set(tiers.to_vec()).expect("a process runs the suite once");
    }

    pub(crate) fn check_prerequisites(self) -> Result<()> {
        if self == Self::Proxmox {
            return live_proxmox::check_target(&Target::from_environment()?);
        }
        for program in self.list_programs() {
            ensure!(
                programs::find_program(program).is_some(),
                "`{program}` is not installed. Run `make test-{}`.",
                self.name()
            );
        }
        ensure!(
            self != Self::Engines || isolation::is_possible(),
            "`unshare --net` or `ip` fails. Tests of the upstream providers need a network \
             namespace: install util-linux and iproute2, and allow user namespaces."
        );
        ensure!(
            self != Self::OpenStack || lab::is_running(),
            "no OpenStack lab is running. Run `make test-openstack`, or see \
             tests/openstack-lab/README.md."
        );
        Ok(())
    }

    fn list_programs(self) -> Vec<&'static str> {
        let additional: &[&str] = match self {
            Self::Base | Self::Proxmox => return Vec::new(),
            Self::Engines => &["terraform-provider-google", "terraform-provider-openstack"],
            Self::OpenStack => &["terraform-provider-openstack", "pulumi-peer-openstack"],
            Self::Sdks => &["pulumi-codegen", "mdbook", "lychee"],
        };
        [&["terraform", "tofu", "pulumi", "pulumi-language-yaml"], additional].concat()
    }
}
