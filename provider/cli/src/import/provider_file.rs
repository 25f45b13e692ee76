//! Makes the folder name a provider for the cloud, unless it does so already.

use ironbridge_core::Cloud;

use super::hcl::{Body, string};
use super::output::File;
use crate::install::NAMESPACE;
use crate::module::{Module, is_address_of};

pub struct Provision {
    /// What the folder calls the provider.
    pub local_name: String,
    pub file: Option<File>,
    /// What the user must have done for the engine to run Ironbridge under that name.
    pub advice: &'static str,
}

/// A new folder gets our own address: upstream's would run the Go provider, which plans otherwise.
pub fn provide(cloud: &Cloud, module: &Module) -> Provision {
    const INSTALL: &str = "Terraform finds the provider once you have run `ironbridge install`.";
    const ADOPT: &str = "The folder names the upstream provider. The code is for Ironbridge, so \
        run `ironbridge adopt` there if you have not.";
    let own = format!("{NAMESPACE}/{}", cloud.name);
    let providers = module.providers();
    for (address, advice) in [(own.as_str(), INSTALL), (cloud.upstream.source, ADOPT)] {
        let fitting = providers.iter().filter(|(_, source)| is_address_of(source, address));
        if let Some((name, _)) = fitting.min_by_key(|(name, _)| *name != cloud.name) {
            return Provision { local_name: name.clone(), file: None, advice };
        }
    }

    // A name that is used without a source is most likely waiting for one.
    let local_name = match module.sources.contains_key(cloud.name) {
        true => format!("ironbridge-{}", cloud.name),
        false => cloud.name.to_owned(),
    };
    let requirement = Body::default().set("source", string(&own)).object();
    let required = Body::default().set(&local_name, requirement).block("required_providers");
    let mut text = Body::default().add(required).block("terraform") + "\n";
    // A module may have only one `required_providers`, but an override file adds to it.
    let suffix = if module.has_required_providers { "override" } else { "provider" };
    if !module.has_required_providers && !providers.contains_key(&local_name) {
        text += "\n# The endpoint and the credentials come from the environment.\n";
        text += &(Body::default().block(&format!("provider {}", string(&local_name))) + "\n");
    }
    let file = File { name: format!("{}_{suffix}.tf", cloud.name), text };
    Provision { local_name, file: Some(file), advice: INSTALL }
}
