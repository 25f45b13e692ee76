//! Finds a service's address.

use std::collections::{BTreeMap, BTreeSet};

use ironbridge_core::Realm;
use ironbridge_core::prelude::*;

use crate::login::{CatalogEntry, Endpoint, Entry};
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    Compute,
    Database,
    Identity,
    Image,
    Network,
    Volume,
}

impl Service {
    /// The name that OpenStack's users know it by.
    pub fn project(self) -> &'static str {
        match self {
            Self::Compute => "Nova",
            Self::Database => "Trove",
            Self::Identity => "Keystone",
            Self::Image => "Glance",
            Self::Network => "Neutron",
            Self::Volume => "Cinder",
        }
    }

    /// Its types in a catalog and in `endpoint_overrides`, the best first.
    fn types(self) -> &'static [&'static str] {
        match self {
            Self::Compute => &["compute"],
            Self::Database => &["database"],
            Self::Identity => &["identity"],
            Self::Image => &["image"],
            Self::Network => &["network"],
            Self::Volume => &["volumev3", "block-storage", "block-store", "volume"],
        }
    }

    /// Its name in the microversion header.
    pub(super) fn header_name(self) -> &'static str {
        if self == Self::Volume { "volume" } else { self.types()[0] }
    }

    /// Catalogs list some services with their version and some without.
    pub fn base_url(self, listed: &str) -> String {
        let listed = listed.trim_end_matches('/');
        let version = match self {
            Self::Identity => "/v3",
            Self::Image => "/v2",
            Self::Network => "/v2.0",
            _ => return listed.to_owned(),
        };
        let root = ["/v2.0", version].into_iter().find_map(|end| listed.strip_suffix(end));
        format!("{}{version}", root.unwrap_or(listed))
    }
}

pub struct Endpoints {
    interface: String,
    overrides: BTreeMap<String, String>,
    /// The simulation stands in for whichever region a configuration names.
    has_every_region: bool,
}

impl Endpoints {
    pub fn new(settings: &Settings, entry: &Entry, realm: &Realm) -> Self {
        let interface = entry.endpoint_type.as_deref().or(entry.interface.as_deref());
        Self {
            interface: interface.unwrap_or("public").trim_end_matches("URL").to_owned(),
            overrides: settings.endpoint_overrides.clone(),
            has_every_region: realm.is_sandbox(),
        }
    }

    /// The base URL, with the version and without a final slash.
    pub fn find(
        &self,
        catalog: &[CatalogEntry],
        service: Service,
        region: Option<&str>,
    ) -> Result<String> {
        let overridden = service.types().iter().find_map(|name| self.overrides.get(*name));
        let types = match overridden.filter(|given| !given.is_empty()) {
            Some(url) if url.contains("://") => return Ok(url.trim_end_matches('/').to_owned()),
            Some(other_type) => vec![other_type.as_str()],
            None => service.types().to_vec(),
        };
        let offered: Vec<_> = (types.iter())
            .flat_map(|name| catalog.iter().filter(move |entry| entry.r#type == *name))
            .flat_map(|entry| &entry.endpoints)
            .collect();
        let region = region.filter(|_| !self.has_every_region);
        let fits = |endpoint: &Endpoint| {
            let regions = [endpoint.region.as_deref(), endpoint.region_id.as_deref()];
            endpoint.interface == self.interface && (region.is_none() || regions.contains(&region))
        };
        let found = offered.iter().find(|endpoint| fits(endpoint));
        found.map(|endpoint| service.base_url(&endpoint.url)).ok_or_else(|| {
            let place =
                |region: Option<&str>| region.map(|it| format!(" in {it}")).unwrap_or_default();
            let others: BTreeSet<_> = (offered.iter())
                .map(|each| format!("{}{}", each.interface, place(each.region.as_deref())))
                .collect();
            let advice = match Vec::from_iter(others).join(", ") {
                _ if catalog.is_empty() => "The catalog is empty. Log in to a project.".to_owned(),
                none if none.is_empty() => "If the cloud has one, use `endpoint_overrides`.".into(),
                others => format!("Check `region` and `endpoint_type`. It has: {others}."),
            };
            let (interface, name, place) = (&self.interface, types[0], place(region));
            let error =
                Error::new(format!("The catalog has no {interface} {name:?} endpoint{place}."))
                    .next_step(advice);
            // Where no service at all is to be had, it is the settings that are wrong.
            let has_others = catalog.iter().flat_map(|entry| &entry.endpoints).any(fits);
            if has_others { error.out_of_reach() } else { error }
        })
    }
}
