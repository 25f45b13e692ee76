//! Containers, as pve-container manages them. Nothing runs in them.
//!
//! Snapshots, backups, replication and application images are not simulated.

mod clone;
mod config;
mod interfaces;
mod params;
mod privileges;
mod volumes;

use std::sync::LazyLock;

use http::Method;

use super::{
    format::{CONFIG_ID, DNS_NAME, NODE, POOL_ID, STORAGE_ID},
    guest::{Address, GuestKind, id_param, path_params},
    route::Route,
    schema::{Param, Params},
};

static SLOTS: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let mount_points = (0..params::MOUNT_POINTS).map(|at| &*format!("mp{at}").leak());
    ["rootfs"].into_iter().chain(mount_points).collect()
});

fn address(params: &mut Params) -> Address {
    Address::take(GuestKind::Container, params)
}

pub fn routes() -> Vec<Route> {
    let digest = || Param::string("digest").max_length(40);
    let pool = || Param::formatted("pool", POOL_ID);
    let storage = || Param::formatted("storage", STORAGE_ID);
    let target = || Param::formatted("target", NODE);
    let routes = [
        Route::new(Method::POST, "/nodes/{node}/lxc", config::create)
            .takes(params::options())
            .takes([Param::string("ostemplate").max_length(255).required(), pool(), storage()])
            .takes([Param::string("password").min_length(5), Param::string("ssh-public-keys")])
            .takes([Param::boolean("start"), Param::boolean("ignore-unpack-errors")])
            .takes(["bwlimit", "force", "ha-managed", "restore", "unique"].map(Param::unsimulated)),
        Route::new(Method::PUT, "/nodes/{node}/lxc/{vmid}/config", config::update)
            .takes(params::options())
            .takes(["delete", "revert"].map(|name| Param::formatted(name, CONFIG_ID.list())))
            .takes([digest()]),
        Route::new(Method::PUT, "/nodes/{node}/lxc/{vmid}/resize", volumes::resize)
            .takes([Param::choice("disk", &SLOTS).required(), digest()])
            .takes([Param::string("size").pattern(r"\+?\d+(\.\d+)?[KMGT]?").required()]),
        Route::new(Method::POST, "/nodes/{node}/lxc/{vmid}/template", volumes::make_template),
        Route::new(Method::POST, "/nodes/{node}/lxc/{vmid}/clone", clone::clone)
            .takes([id_param("newid").required(), target(), pool(), storage()])
            .takes([Param::formatted("hostname", DNS_NAME), Param::string("description")])
            .takes([Param::boolean("full")])
            .takes(["bwlimit", "snapname"].map(Param::unsimulated)),
        Route::new(Method::POST, "/nodes/{node}/lxc/{vmid}/migrate", volumes::migrate)
            .takes([target().required(), Param::boolean("restart"), Param::integer("timeout")])
            .takes(["bwlimit", "online", "target-storage"].map(Param::unsimulated)),
        Route::new(Method::GET, "/nodes/{node}/lxc/{vmid}/interfaces", interfaces::list),
    ];
    routes.map(|route| route.takes(path_params())).into()
}
