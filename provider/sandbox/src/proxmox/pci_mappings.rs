//! `/cluster/mapping/pci`. The nodes have no devices, and Proxmox too looks only when a VM starts.

use http::Method;
use serde_json::Value;

use super::{
    cluster::Cluster,
    error::{Result, fail},
    format::CONFIG_ID,
    guest::node_param,
    route::{Context, Outcome, Route},
    schema::{Param, Params},
    section::{Section, SectionFile, SectionType, Update},
};

const MAPPING: SectionType = SectionType {
    name: "pci",
    required: &["map"],
    optional: &["description", "mdev", "live-migration-capable"],
};
const DEVICE_ID: &str = "(?^:^[0-9A-Fa-f]{4}:[0-9A-Fa-f]{4}$)";
const PATHS: &str = "(?:[a-f0-9]{4,}:[a-f0-9]{2}:[a-f0-9]{2}(?:.[a-f0-9])?;)*\
                     [a-f0-9]{4,}:[a-f0-9]{2}:[a-f0-9]{2}(?:.[a-f0-9])?";

pub fn routes() -> Vec<Route> {
    const ALL: &str = "/cluster/mapping/pci";
    const ONE: &str = "/cluster/mapping/pci/{id}";
    let id = || Param::formatted("id", CONFIG_ID).required();
    let description = || Param::string("description").max_length(4096);
    let options =
        || [id(), description(), Param::boolean("mdev"), Param::boolean("live-migration-capable")];
    let devices = || {
        Param::array(Param::string("map").holding([
            node_param(),
            Param::string("path").pattern(PATHS).required(),
            Param::string("id").pattern(DEVICE_ID).required(),
            Param::string("subsystem-id").pattern(DEVICE_ID),
            Param::integer("iommugroup"),
            description(),
        ]))
    };
    vec![
        Route::new(Method::GET, ALL, list).takes([Param::unsimulated("check-node")]),
        Route::new(Method::POST, ALL, create).takes(options()).takes([devices().required()]),
        Route::new(Method::GET, ONE, read).takes([id()]),
        Route::new(Method::PUT, ONE, update)
            .takes(options())
            .takes([devices()])
            .takes(Update::params()),
        Route::new(Method::DELETE, ONE, delete).takes([id()]),
    ]
}

fn describe(file: &SectionFile, id: &str, mapping: &Section) -> Value {
    let mut described = file.describe("id", id, mapping);
    described["map"] = mapping.options.text("map").unwrap_or_default().split('\0').collect();
    described
}

fn write(
    failure: &'static str,
    change: impl FnOnce(&mut SectionFile) -> Result<()> + Send + 'static,
) -> Result<Outcome> {
    let change = Box::new(|cluster: &mut Cluster| change(&mut cluster.pci_mappings));
    Ok(Outcome::Write { lock: "file-mapping_pci_cfg", failure, change })
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let file = &context.cluster.pci_mappings;
    Ok(Outcome::Data(file.iter().map(|(id, mapping)| describe(file, id, mapping)).collect()))
}

fn read(context: &Context, mut params: Params) -> Result<Outcome> {
    let (id, file) = (params.take("id"), &context.cluster.pci_mappings);
    let Some(mapping) = file.get(&id) else { fail!("mapping '{id}' not found") };
    let mut described = describe(file, &id, mapping);
    described.as_object_mut().and_then(|fields| fields.remove("id"));
    Ok(Outcome::Data(described))
}

fn create(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("id");
    let mapping = MAPPING.new_section(params)?;
    write("create hardware mapping failed", move |file| {
        if file.get(&id).is_some() {
            fail!("pci ID '{id}' already defined");
        }
        file.insert(&id, mapping);
        Ok(())
    })
}

fn update(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("id");
    let update = Update::new(params);
    write("update hardware mapping failed", move |file| {
        update.check_digest(file)?;
        let Some(old) = file.get(&id) else { fail!("pci ID '{id}' does not exist") };
        // Whatever the schema says, an update is checked as a create is.
        MAPPING.new_section(update.set.clone())?;
        if let Some(name) = update.delete.iter().find(|name| update.set.0.contains_key(*name)) {
            fail!("cannot set and delete property '{name}' at the same time!");
        }
        file.insert(&id, MAPPING.updated(old, update)?);
        Ok(())
    })
}

fn delete(_: &Context, mut params: Params) -> Result<Outcome> {
    let id = params.take("id");
    write("delete pci mapping failed", move |file| {
        file.remove(&id);
        Ok(())
    })
}
