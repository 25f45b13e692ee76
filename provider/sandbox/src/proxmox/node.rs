//! The nodes, which are all alike and always up.

use http::Method;
use serde_json::json;

use super::{
    cluster::Cluster,
    error::Result,
    guest::node_param,
    route::{Context, Outcome, Route},
    schema::Params,
};

const SOCKETS: u32 = 1;
const CORES: u32 = 8;
const THREADS: u32 = 16;
const LOAD: f64 = 0.0312;
const MEMORY: u64 = 64 << 30;
const MEMORY_USED: u64 = 4 << 30;
const UPTIME: u32 = 86_400;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/nodes", list),
        Route::new(Method::GET, "/nodes/{node}/status", status).takes([node_param()]),
    ]
}

fn list(context: &Context, _: Params) -> Result<Outcome> {
    let describe = |(number, node): (usize, &String)| {
        let mut described = json!({
            "node": node, "id": format!("node/{node}"), "type": "node", "status": "online",
            "level": "", "ssl_fingerprint": vec![format!("{:02X}", number + 1); 32].join(":"),
        });
        if context.caller.require(&format!("/nodes/{node}"), "Sys.Audit").is_ok() {
            (described["cpu"], described["maxcpu"]) = (LOAD.into(), THREADS.into());
            (described["mem"], described["maxmem"]) = (MEMORY_USED.into(), MEMORY.into());
            described["uptime"] = UPTIME.into();
        }
        described
    };
    // Proxmox lists them in no order, so a client must not count on one.
    Ok(Outcome::Data(context.cluster.nodes.iter().enumerate().rev().map(describe).collect()))
}

fn status(_: &Context, _: Params) -> Result<Outcome> {
    Ok(Outcome::Data(json!({
        "cpu": LOAD,
        "cpuinfo": { "cores": CORES, "cpus": THREADS, "sockets": SOCKETS, "model": "Simulated CPU" },
        "memory": { "free": MEMORY - MEMORY_USED, "total": MEMORY, "used": MEMORY_USED },
        "uptime": UPTIME,
    })))
}

impl Cluster {
    /// Each node with its address, from a range for documentation that no real node has.
    fn addresses(&self) -> impl Iterator<Item = (&String, String)> {
        self.nodes.iter().zip(11..).map(|(node, host)| (node, format!("192.0.2.{host}")))
    }

    pub fn address_of(&self, node: &str) -> String {
        self.addresses().filter(|(name, _)| *name == node).map(|(_, address)| address).collect()
    }

    /// The node that has this name or address.
    pub fn node_at(&self, host: &str) -> Option<String> {
        let found = self.addresses().find(|(node, address)| *node == host || address == host);
        found.map(|(node, _)| node.clone())
    }
}
