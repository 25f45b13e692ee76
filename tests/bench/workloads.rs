//! What is measured side by side. A workload is an entry here, with its HCL in `workloads/`.

use std::path::PathBuf;

use ironbridge_core::Cloud;
use ironbridge_tests::openstack_stacks::{rules_and_volumes, server};
use ironbridge_tests::{Declaration, EngineKind, World, lab, programs};

use crate::back_end::{BackEnd, Sandbox, make_hpc_clusters};

pub const SIMULATION: Simulation =
    Simulation { latency_ms: 20, task_ms: 2_000, guests: 0, prepare: |_| () };
const NO_TASKS: [u32; 3] = [0; 3];

pub struct Workload {
    pub cloud: &'static Cloud,
    /// What the names of its rows start with.
    pub group: &'static str,
    pub name: String,
    pub engines: &'static [EngineKind],
    pub place: Place,
    pub program: Program,
    pub size: Size,
    /// For each phase, the seconds of the sandbox's latency and tasks that lie one after another
    /// whatever a client does.
    pub least_waits: [f64; 3],
    pub counts_in_mean: bool,
}

pub enum Place {
    Sandbox(Simulation),
    Lab(fn() -> World),
}

#[derive(Clone, Copy)]
pub struct Simulation {
    /// Added to each request.
    pub latency_ms: u32,
    pub task_ms: u32,
    pub guests: u32,
    pub prepare: fn(&World),
}

pub enum Program {
    /// A configuration without `required_providers`.
    Hcl(String),
    Declared(fn() -> Vec<Declaration>),
    /// A whole configuration.
    Folder(PathBuf),
    /// The same, written for our own source address.
    Example(PathBuf),
}

#[derive(PartialEq)]
pub enum Size {
    Small,
    Large,
}

impl Workload {
    pub fn simulated(cloud: &'static Cloud, name: &str, hcl: impl Into<String>) -> Self {
        Self {
            cloud,
            group: cloud.name,
            name: name.to_owned(),
            engines: &[EngineKind::Terraform],
            place: Place::Sandbox(SIMULATION),
            program: Program::Hcl(hcl.into()),
            size: Size::Small,
            least_waits: [0.0; 3],
            counts_in_mean: true,
        }
    }

    pub fn on_lab(name: &str, program: Program, world: fn() -> World) -> Self {
        let place = Place::Lab(world);
        Self { program, place, ..Self::simulated(&ironbridge_openstack::CLOUD, name, "") }
    }

    fn large(self) -> Self {
        Self { size: Size::Large, engines: &[EngineKind::Terraform, EngineKind::Tofu], ..self }
    }

    /// Takes the number of requests, and of tasks, that each phase needs one after another.
    fn in_a_row(self, requests: [u32; 3], tasks: [u32; 3]) -> Self {
        let seconds = |phase: usize| {
            f64::from(requests[phase] * SIMULATION.latency_ms + tasks[phase] * SIMULATION.task_ms)
                / 1e3
        };
        Self { least_waits: std::array::from_fn(seconds), ..self }
    }

    /// An empty cloud or project.
    pub fn start(&self, is_instant: bool) -> (BackEnd, World) {
        match self.place {
            Place::Lab(world) => {
                let world = world();
                let api = lab::Api::of(&world);
                // This makes the default security group, which a project in use has.
                api.get("network", "v2.0/security-groups");
                (BackEnd::Lab(api), world)
            }
            Place::Sandbox(Simulation { latency_ms, task_ms, guests, prepare }) => {
                let pace = if is_instant { [0, 0] } else { [latency_ms, task_ms] };
                let sandbox = Sandbox::serve(pace, guests);
                let world = World::reaching(self.cloud, sandbox.variables());
                prepare(&world);
                (BackEnd::Sandbox(sandbox), world)
            }
        }
    }
}

pub fn all() -> Vec<Workload> {
    [proxmox(), openstack(), google(), volcengine()].into_iter().flatten().collect()
}

pub fn proxmox() -> Vec<Workload> {
    let of = |name, hcl: &str| Workload::simulated(&ironbridge_proxmox::CLOUD, name, hcl);
    let many = |name, simulation| Workload {
        place: Place::Sandbox(Simulation { guests: 200, ..simulation }),
        size: Size::Large,
        ..of(name, include_str!("workloads/proxmox_many_ha_rules.tf"))
    };
    vec![
        // The rule names an HA resource, so the two go one after the other. The plan checks the
        // nodes, and each create first looks whether its name is taken.
        of("one-ha-rule", include_str!("workloads/proxmox_one_ha_rule.tf"))
            .in_a_row([5, 2, 4], NO_TASKS),
        // Writes that are never to meet the cluster's lock go one at a time.
        many("200-ha-resources-100-rules", SIMULATION).large().in_a_row([300, 2, 302], NO_TASKS),
        // What that costs where the cluster is on the same network.
        Workload {
            counts_in_mean: false,
            ..many("300-ha-objects-at-1-ms", Simulation { latency_ms: 1, ..SIMULATION })
        },
        // The template takes two tasks to make and one to destroy. Between them come two waves of
        // ten, with two tasks each way. A task needs a request to start it and one to see its end.
        // A refresh reads a VM, and then asks its agent.
        of("20-cloned-vms", include_str!("workloads/proxmox_cloned_vms.tf"))
            .large()
            .in_a_row([14, 5, 15], [6, 0, 5]),
    ]
}

fn openstack() -> Vec<Workload> {
    let small = Workload::on_lab("small-stack", Program::Declared(server), lab::member_world);
    let many = Program::Declared(|| rules_and_volumes(200, 50));
    let large = Workload::on_lab("200-rules-50-volumes", many, lab::member_world).large();
    // Upstream can export a volume, as this stack does, only as an admin.
    let reference = programs::reference().map(|reference| {
        let program = Program::Folder(reference.join("cases/openstack-stack"));
        Workload::on_lab("reference-stack", program, lab::admin_world)
    });
    let own = [
        Workload { engines: &EngineKind::MAIN, ..small },
        Workload { engines: &EngineKind::ALL, ..large },
    ];
    own.into_iter().chain(reference).collect()
}

fn google() -> Vec<Workload> {
    let of = |name, hcl: &str| Workload::simulated(&ironbridge_google::CLOUD, name, hcl);
    let one = include_str!("workloads/google_one_admin_cluster.tf");
    vec![
        of("one-admin-cluster", one).in_a_row([4, 1, 1], [1, 0, 0]),
        // The cluster, and five waves of ten pools.
        of("50-node-pools", include_str!("workloads/google_many_node_pools.tf"))
            .large()
            .in_a_row([12, 2, 14], [6, 0, 6]),
        Workload {
            place: Place::Sandbox(Simulation { task_ms: 60_000, ..SIMULATION }),
            size: Size::Large,
            counts_in_mean: false,
            ..of("one-admin-cluster-in-60-s", one)
        },
    ]
}

fn volcengine() -> Vec<Workload> {
    let of = |name, hcl: &str| Workload::simulated(&ironbridge_volcengine::CLOUD, name, hcl);
    vec![
        of("one-hpc-cluster", include_str!("workloads/volcengine_one_hpc_cluster.tf"))
            .in_a_row([4, 1, 3], NO_TASKS),
        // The engine has ten calls under way at most: ten waves, each a write and its check.
        // The zone is checked in the plan, and again when the apply plans anew.
        of("100-hpc-clusters", &hpc_clusters(100)).large().in_a_row([22, 1, 21], NO_TASKS),
        Workload {
            place: Place::Sandbox(Simulation {
                prepare: |world| make_hpc_clusters(world, 5_000),
                ..SIMULATION
            }),
            size: Size::Large,
            counts_in_mean: false,
            ..of("3-among-5000", &hpc_clusters(3))
        },
    ]
}

pub fn hpc_clusters(count: u32) -> String {
    include_str!("workloads/volcengine_many_hpc_clusters.tf").replace("100", &count.to_string())
}
