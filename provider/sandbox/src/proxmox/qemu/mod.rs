//! Virtual machines, as qemu-server manages them. Nothing runs in them.
//!
//! Snapshots, backups and replication are not simulated, and no guest is handed to the HA manager.

mod agent;
mod clone;
mod config;
mod drives;
mod formats;
mod hotplug;
mod migrate;
mod params;
mod privileges;
mod update;

use http::Method;

use super::{
    format::{CONFIG_ID, DNS_NAME, NODE, POOL_ID, STORAGE_ID},
    guest::{Address, GuestKind, id_param, path_params},
    route::Route,
    schema::{Param, Params},
};
use params::{FORMATS, any_slot, drive_slot};

fn address(params: &mut Params) -> Address {
    Address::take(GuestKind::Vm, params)
}

pub fn routes() -> Vec<Route> {
    let unsimulated =
        |names: &[&'static str]| Vec::from_iter(names.iter().map(|it| Param::unsimulated(it)));
    let digest = || Param::string("digest").max_length(40);
    let bandwidth = || Param::integer("bwlimit").minimum(0);
    let pool = || Param::formatted("pool", POOL_ID);
    let storage = || Param::formatted("storage", STORAGE_ID);
    let changes = || {
        let mut changes = params::options();
        changes.extend(["delete", "revert"].map(|name| Param::formatted(name, CONFIG_ID.list())));
        changes.extend([digest(), Param::boolean("skiplock"), Param::unsimulated("force")]);
        changes
    };
    let routes = [
        Route::new(Method::POST, "/nodes/{node}/qemu", config::create)
            .takes(params::options())
            .takes([pool(), bandwidth(), Param::boolean("start")])
            .takes(unsimulated(&["archive", "force", "ha-managed", "import-working-storage"]))
            .takes(unsimulated(&["live-restore", "storage", "unique"])),
        Route::new(Method::PUT, "/nodes/{node}/qemu/{vmid}/config", update::update)
            .takes(changes()),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/config", update::update_in_task)
            .takes(changes())
            .takes(unsimulated(&["background_delay", "import-working-storage"])),
        Route::new(Method::PUT, "/nodes/{node}/qemu/{vmid}/cloudinit", update::rebuild_cloud_init),
        Route::new(Method::PUT, "/nodes/{node}/qemu/{vmid}/resize", drives::resize)
            .takes([drive_slot("disk").required(), digest(), Param::unsimulated("skiplock")])
            .takes([Param::string("size").pattern(r"\+?\d+(\.\d+)?[KMGT]?").required()]),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/move_disk", drives::move_disk)
            .takes([any_slot("disk").required(), storage(), Param::choice("format", FORMATS)])
            .takes([Param::boolean("delete"), digest(), bandwidth()])
            .takes(unsimulated(&["target-digest", "target-disk", "target-vmid"])),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/template", drives::make_template)
            .takes([Param::unsimulated("disk")]),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/clone", clone::clone)
            .takes([
                id_param("newid").required(),
                Param::formatted("target", NODE),
                pool(),
                storage(),
            ])
            .takes([Param::formatted("name", DNS_NAME), Param::string("description"), bandwidth()])
            .takes([Param::boolean("full"), Param::choice("format", FORMATS)])
            .takes([Param::unsimulated("snapname")]),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/migrate", migrate::migrate)
            .takes([
                Param::formatted("target", NODE).required(),
                migrate::storage_param(),
                bandwidth(),
            ])
            .takes(["online", "with-local-disks", "with-conntrack-state"].map(Param::boolean))
            .takes(unsimulated(&["force", "migration_network", "migration_type"])),
        Route::new(Method::POST, "/nodes/{node}/qemu/{vmid}/agent/ping", agent::ping),
        Route::new(
            Method::GET,
            "/nodes/{node}/qemu/{vmid}/agent/network-get-interfaces",
            agent::interfaces,
        ),
    ];
    routes.map(|route| route.takes(path_params())).into()
}
