//! Starting and stopping. A simulated guest obeys at once, and runs nothing.

use http::Method;

use super::{Address, Guest, GuestKind, api::of_kind, family, is_cloud_init, path_params};
use crate::proxmox::{
    cluster::Cluster,
    error::{Error, Result, fail},
    properties::Properties,
    route::{Context, Outcome, Route},
    schema::{Param, Params},
};

/// What only a migration passes to a VM's start.
const FOR_MIGRATION: [&str; 9] = [
    "force-cpu",
    "machine",
    "migratedfrom",
    "migration_network",
    "migration_type",
    "nets-host-mtu",
    "stateuri",
    "targetstorage",
    "with-conntrack-state",
];

pub fn routes(kind: GuestKind) -> Vec<Route> {
    let timeout = || Param::integer("timeout").minimum(0);
    let skip_lock = || Param::unsimulated("skiplock");
    let for_vm = |params: Vec<Param>| kind.pick(params, Vec::new());
    let routes = [
        of_kind!(kind, POST, "/{vmid}/status/start", start)
            .takes([skip_lock(), kind.pick(timeout(), Param::boolean("debug"))])
            .takes(for_vm(FOR_MIGRATION.map(Param::unsimulated).into())),
        of_kind!(kind, POST, "/{vmid}/status/stop", stop)
            .takes([skip_lock(), Param::boolean("overrule-shutdown")])
            .takes(for_vm(vec![timeout(), Param::boolean("keepActive")]))
            .takes(for_vm(vec![Param::unsimulated("migratedfrom")])),
        of_kind!(kind, POST, "/{vmid}/status/shutdown", shut_down)
            .takes([timeout(), Param::boolean("forceStop")])
            .takes(for_vm(vec![skip_lock(), Param::boolean("keepActive")])),
        of_kind!(kind, POST, "/{vmid}/status/reboot", reboot).takes([timeout()]),
    ];
    routes.map(|route| route.takes(path_params())).into()
}

pub fn has_agent(guest: &Guest) -> bool {
    let agent = Properties::parse("enabled", guest.config.text("agent").unwrap_or_default());
    agent.flag("enabled").unwrap_or_default()
}

impl Address {
    /// Starts the guest, with its pending changes.
    pub fn boot(&self, cluster: &mut Cluster) -> Result<()> {
        let guest = self.find(cluster)?;
        if guest.is_template() {
            fail!("you can't start a {} if it's a template", self.kind.pick("vm", "CT"));
        }
        guest.check_unlocked()?;
        if guest.running {
            fail!("{} {} already running", self.kind.label(), self.id);
        }
        self.apply_pending(cluster, |_| true)?;
        self.check_references(cluster).map_err(Error::after_commit)?;
        let guest = self.find_mut(cluster)?;
        (guest.running, guest.boots) = (true, guest.boots + 1);
        Ok(())
    }

    /// Fails if a volume, snippet or bridge that the guest needs to start is missing on its node.
    fn check_references(&self, cluster: &Cluster) -> Result<()> {
        let guest = self.find(cluster)?;
        let snippets = Properties::parse("", guest.config.text("cicustom").unwrap_or_default());
        let mut needed: Vec<_> = guest.volumes().into_iter().map(|(_, id)| id).collect();
        if needed.iter().any(|id| is_cloud_init(id)) {
            needed.extend(snippets.fields.into_values());
        }
        if let Some(id) = needed.iter().find(|id| cluster.storages.volume(&self.node, id).is_none())
        {
            fail!("volume '{id}' does not exist");
        }
        let cards = guest.config.0.keys().filter(|key| family(key) == "net");
        let mut cards = cards.filter_map(|key| guest.config.text(key));
        cards.try_for_each(|card| cluster.check_bridge(&self.node, card))
    }

    fn halt(&self, cluster: &mut Cluster) -> Result<()> {
        let guest = self.find_mut(cluster)?;
        guest.check_unlocked()?;
        guest.running = false;
        self.apply_pending(cluster, |_| true)
    }

    fn check_running(&self, cluster: &Cluster) -> Result<()> {
        match self.find(cluster)?.running {
            true => Ok(()),
            false => fail!("{} {} not running", self.kind.label(), self.id),
        }
    }
}

fn start(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let address = Address::take(kind, &mut params);
    if address.find(context.cluster)?.running && kind == GuestKind::Container {
        fail!("CT {} already running", address.id);
    }
    Ok(Outcome::Task(address.task(kind.pick("qmstart", "vzstart"), Address::boot)))
}

fn stop(kind: GuestKind, context: &Context, params: Params) -> Result<Outcome> {
    power_off(kind.pick("qmstop", "vzstop"), kind, context, params)
}

fn shut_down(kind: GuestKind, context: &Context, params: Params) -> Result<Outcome> {
    power_off(kind.pick("qmshutdown", "vzshutdown"), kind, context, params)
}

fn power_off(
    task: &'static str,
    kind: GuestKind,
    context: &Context,
    mut params: Params,
) -> Result<Outcome> {
    let address = Address::take(kind, &mut params);
    if kind == GuestKind::Container {
        address.check_running(context.cluster)?;
    }
    Ok(Outcome::Task(address.task(task, Address::halt)))
}

fn reboot(kind: GuestKind, context: &Context, mut params: Params) -> Result<Outcome> {
    let address = Address::take(kind, &mut params);
    address.check_running(context.cluster)?;
    Ok(Outcome::Task(address.task(kind.pick("qmreboot", "vzreboot"), |address, cluster| {
        address.halt(cluster)?;
        address.boot(cluster)
    })))
}
