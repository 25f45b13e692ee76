//! The cloud of one round: the lab, or `ironbridge sandbox serve` in a process of its own.

use std::collections::BTreeMap;
use std::process::Command;

use ironbridge_tests::{Direct, Running, World, lab, programs, read_file};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

const VARIABLES: &str = "variables";
const LOG: &str = "requests.jsonl";

pub enum BackEnd {
    Sandbox(Sandbox),
    Lab(lab::Api),
}

impl BackEnd {
    pub fn requests(&self) -> usize {
        match self {
            Self::Sandbox(sandbox) => read_file(&sandbox.folder.path().join(LOG)).lines().count(),
            Self::Lab(api) => api.requests().len(),
        }
    }

    /// For how long the lab had a request under way, leaving out the `earlier` ones.
    pub fn answering_seconds(&self, earlier: usize) -> f64 {
        let Self::Lab(api) = self else { return 0.0 };
        let number = |field: &Json| field.as_f64().expect("the lab logs a number");
        let span = |it: &Json| (number(&it["time"]), number(&it["time"]) + number(&it["ms"]) / 1e3);
        let mut spans = Vec::from_iter(api.requests()[earlier..].iter().map(span));
        spans.sort_by(|one, other| one.0.total_cmp(&other.0));
        let (mut seconds, mut counted_until) = (0.0, 0.0);
        for (start, end) in spans {
            seconds += (end - start.max(counted_until)).max(0.0);
            counted_until = end.max(counted_until);
        }
        seconds
    }

    /// Clocks that no run can beat: the CPU time of each of the lab's services, which has one core
    /// at most, and that of the whole machine for each of its cores.
    pub fn busy_seconds(&self) -> Vec<f64> {
        const TICKS_PER_SECOND: f64 = 100.0;
        let ticks =
            |fields: &[&str]| fields.iter().filter_map(|it| it.parse::<f64>().ok()).sum::<f64>();
        let Self::Lab(_) = self else { return Vec::new() };
        let of_service = |id: u32| {
            let line = read_file(format!("/proc/{id}/stat").as_ref());
            ticks(&Vec::from_iter(line.split(' '))[13..15])
        };
        let machine = read_file("/proc/stat".as_ref());
        let cores = std::thread::available_parallelism().map_or(1.0, |it| it.get() as f64);
        let per_core = ticks(&Vec::from_iter(machine.split_whitespace())[1..4]) / cores;
        let all = lab::process_ids().into_iter().map(of_service).chain([per_core]);
        all.map(|ticks| ticks / TICKS_PER_SECOND).collect()
    }
}

/// Stops serving when dropped.
pub struct Sandbox {
    _server: Running,
    folder: TempDir,
}

impl Sandbox {
    pub fn serve([latency_ms, task_ms]: [u32; 2], guests: u32) -> Self {
        let folder = TempDir::new().expect("cannot make a temporary folder");
        let mut command = Command::new(programs::ironbridge());
        command.args(["sandbox", "serve", "--env-file", VARIABLES, "--log", LOG]);
        let options = [("latency-ms", latency_ms), ("task-ms", task_ms), ("guests", guests)];
        command.args(options.map(|(name, value)| format!("--{name}={value}"))).current_dir(&folder);
        let mut server = Running::start(command);
        server.wait_until("its variables", |_| folder.path().join(VARIABLES).exists());
        Self { _server: server, folder }
    }

    pub fn variables(&self) -> BTreeMap<String, String> {
        let text = read_file(&self.folder.path().join(VARIABLES));
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}

/// Makes some that no state holds. `count` is a multiple of 50.
pub fn make_hpc_clusters(world: &World, count: u32) {
    let resource = world.cloud.resource("volcengine_ecs_hpc_cluster").expect("it is served");
    let config = &json!({ "zone_id": "cn-beijing-a", "name": "theirs" }).into();
    let direct = &Direct::new(world);
    std::thread::scope(|scope| {
        for _ in 0..50 {
            scope.spawn(|| {
                (0..count / 50).for_each(|_| drop(direct.apply(resource, None, config).unwrap()))
            });
        }
    });
}
