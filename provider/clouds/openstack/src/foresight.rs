//! Finds out, during a plan, whether the flavors, images and volume types that it names exist.

use std::collections::HashSet;
use std::sync::Mutex;

use futures_util::future::join_all;

use crate::blockstorage::volume_type::VolumeType;
use crate::client::{Api, Client, Query};
use crate::compute::flavor::Flavor;
use crate::hints::is_uuid;
use crate::images::IMAGES;
use crate::prelude::*;

/// What an attribute names, and how.
#[derive(Clone, Copy)]
pub enum Wanted {
    FlavorId,
    FlavorName,
    ImageId,
    ImageName,
    /// Cinder takes either.
    ImageIdOrName,
    /// By id or name.
    VolumeType,
}

pub struct Need {
    wanted: Wanted,
    given: String,
    path: String,
}

/// The ids and names that this plan itself brings about, each with its collection.
#[derive(Default)]
struct Announced(Mutex<HashSet<(&'static str, String)>>);

/// Keeps what refers to a planned object from being warned of. Engines plan an object before those
/// that depend on it.
pub fn announce(client: &Client, kind: &Kind, proposal: &Proposal, attributes: &[&str]) {
    let names = attributes.iter().filter_map(|name| proposal.planned[*name].as_str());
    let announced = client.kept.of::<Announced, Announced>();
    let mut announced = announced.0.lock().expect("nothing panics under this lock");
    announced.extend(names.map(|name| (kind.plural, name.to_owned())));
}

/// Warns of each need that the cloud cannot meet. All are looked into at once.
pub async fn look_for(
    client: &Client,
    call: &Call,
    proposal: &Proposal<'_>,
    mut needs: Vec<Need>,
    findings: &mut Diagnostics,
) -> Result<()> {
    if proposal.config["region"].is_unknown() {
        return Ok(());
    }
    let region = proposal.planned["region"].as_str();
    needs.retain(|need| !need.is_announced(client));
    let mut counts: Vec<Pending<usize>> = Vec::new();
    for need in &needs {
        counts.push(Box::pin(need.count(client.api(call, need.wanted.kind().service, region))));
    }
    let counts = join_all(counts).await;
    for (need, count) in needs.iter().zip(&counts) {
        count.iter().for_each(|count| need.report(*count, findings));
    }
    counts.into_iter().try_for_each(|count| count.map(drop))
}

impl Wanted {
    /// What the configuration names at a path such as `block_device.0.uuid`, if that is known.
    pub fn named_at(self, proposal: &Proposal, path: &str) -> Option<Need> {
        let value =
            path.split('.').fold(proposal.config, |value, step| match step.parse::<usize>() {
                Ok(position) => &value[position],
                Err(_) => &value[step],
            });
        let given = value.as_str().filter(|given| !given.is_empty())?.to_owned();
        Some(Need { wanted: self, given, path: path.to_owned() })
    }

    /// What the variable names that stands in for an attribute, as `OS_FLAVOR_ID` does.
    pub fn named_by_variable(self, client: &Client, attribute: &str) -> Option<Need> {
        let given = client.realm.variable(&format!("OS_{}", attribute.to_uppercase()))?;
        Some(Need { wanted: self, given, path: attribute.to_owned() })
    }

    fn kind(self) -> Kind {
        match self {
            Self::FlavorId | Self::FlavorName => Flavor::KIND,
            Self::ImageId | Self::ImageName | Self::ImageIdOrName => IMAGES,
            Self::VolumeType => VolumeType::KIND,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::FlavorId | Self::FlavorName => "flavor",
            Self::ImageId | Self::ImageName | Self::ImageIdOrName => "image",
            Self::VolumeType => "volume type",
        }
    }
}

impl Need {
    fn is_announced(&self, client: &Client) -> bool {
        let announced = client.kept.of::<Announced, Announced>();
        let announced = announced.0.lock().expect("nothing panics under this lock");
        announced.contains(&(self.wanted.kind().plural, self.given.clone()))
    }

    /// How many objects fit. A cloud has few flavors and types, but may have thousands of images.
    async fn count(&self, api: Api<'_>) -> Result<usize> {
        let given = self.given.as_str();
        // Nova and Cinder also take an object's URL for its id.
        let id = given.rsplit('/').next().unwrap_or_default();
        let fits: fn(&Json, &str) -> bool = match self.wanted {
            Wanted::ImageId => return api.has(&IMAGES, id).await.map(usize::from),
            Wanted::ImageIdOrName if is_uuid(id).is_ok() => {
                return api.has(&IMAGES, id).await.map(usize::from);
            }
            Wanted::ImageName | Wanted::ImageIdOrName => {
                let named = Query::default().with("name", given);
                return Ok(api.all_shared(&IMAGES, &named).await?.len());
            }
            Wanted::FlavorId => |it, given| given.rsplit('/').next() == it["id"].as_str(),
            Wanted::FlavorName => |it, given| it["name"] == given,
            // Cinder's database compares names without regard to case.
            Wanted::VolumeType => {
                |it, given| it["id"] == given || text(&it["name"]).eq_ignore_ascii_case(given)
            }
        };
        let all = api.all_shared(&self.wanted.kind(), &Query::private_too()).await?;
        Ok(all.iter().any(|object| fits(object, given)).into())
    }

    fn report(&self, count: usize, findings: &mut Diagnostics) {
        let (noun, given) = (self.wanted.noun(), &self.given);
        let (summary, detail) = match count {
            1 => return,
            0 => (
                format!("Unknown {noun} '{given}'"),
                format!(
                    "{} offers the project no such {noun}, so the apply would fail unless it makes \
                     one first. `openstack {noun} list` shows those that there are.",
                    self.wanted.kind().service.project()
                ),
            ),
            _ => (
                format!("{count} {noun}s are called '{given}'"),
                "The apply could not choose among them, and would fail. Give the id instead."
                    .to_owned(),
            ),
        };
        findings.warn(self.path.as_str().into(), summary, detail);
    }
}
