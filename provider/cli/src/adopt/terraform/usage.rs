//! Finds every type that a configuration, its modules and its state use. One that we lack would
//! fail every plan, even at `count = 0`.

use std::path::PathBuf;

use anyhow::Result;
use hcl_edit::structure::Body;
use ironbridge_core::Cloud;
use serde_json::Value as Json;

use crate::adopt::engine::{Engine, items, text};
use crate::adopt::files::TextFile;
use crate::adopt::report::Report;
use crate::install::NAMESPACE;
use crate::module::{Module, Use, is_address_of, parse_json};

impl Use {
    fn is_from(&self, cloud: &Cloud) -> bool {
        is_address_of(&self.provider, cloud.upstream.source)
    }

    fn is_served_by(&self, cloud: &Cloud) -> bool {
        match self.kind.as_str() {
            "resource" => cloud.resource(&self.type_name).is_some(),
            "data" => cloud.data_source(&self.type_name).is_some(),
            _ => false,
        }
    }
}

pub async fn require_served(engine: Engine, clouds: &[&Cloud], report: &mut Report) -> Result<()> {
    let mut uses = in_state(&engine.json(&["state", "pull"], &[]).await?);
    for folder in module_folders()? {
        uses.extend(Module::read(&folder, engine == Engine::Tofu)?.uses_by_source());
    }
    for cloud in clouds {
        for unserved in uses.iter().filter(|each| each.is_from(cloud) && !each.is_served_by(cloud))
        {
            let name = format!("{} {}", unserved.kind, unserved.type_name);
            report.unserved.entry(name).or_default().insert(unserved.place.clone());
            let name = cloud.name;
            report.refuse(
                format!("The project uses {name} types that Ironbridge does not serve."),
                format!(
                    "Run Ironbridge beside the Go provider instead: run `ironbridge install`, add\n  \
                     ironbridge-{name} = {{ source = \"{NAMESPACE}/{name}\" }}\n\
                     to required_providers, copy the provider block under that name, and set\n  \
                     provider = ironbridge-{name}\n\
                     on the resources that it serves. To adopt only other clouds, use --cloud."
                ),
            );
        }
    }
    Ok(())
}

pub fn data_folder() -> PathBuf {
    std::env::var_os("TF_DATA_DIR").map_or(".terraform".into(), PathBuf::from)
}

pub fn string_attribute<'a>(body: &'a Body, name: &str) -> Option<&'a str> {
    body.get_attribute(name)?.value.as_str()
}

/// The root and every module that `init` has installed.
fn module_folders() -> Result<Vec<PathBuf>> {
    let manifest = data_folder().join("modules/modules.json");
    if !manifest.exists() {
        return Ok(vec![".".into()]);
    }
    let manifest = parse_json(&manifest, &TextFile::read(&manifest)?.text)?;
    Ok(items(&manifest["Modules"]).iter().map(|module| text(&module["Dir"]).into()).collect())
}

fn in_state(state: &Json) -> Vec<Use> {
    let used = |resource: &Json| Use {
        kind: text(&resource["mode"]).replace("managed", "resource"),
        type_name: text(&resource["type"]).to_owned(),
        // It reads `module.x.provider["ADDRESS"].alias`.
        provider: text(&resource["provider"])
            .split("provider[\"")
            .nth(1)
            .and_then(|rest| rest.split('"').next())
            .unwrap_or_default()
            .to_owned(),
        place: "the state".to_owned(),
    };
    items(&state["resources"]).iter().map(used).collect()
}
