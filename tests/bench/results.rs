//! What each row has measured. The rows are kept in `target/bench`, so that runs add up.

use std::fs;
use std::path::PathBuf;

use ironbridge_tests::{programs, read_file, write_file};
use serde::{Deserialize, Serialize};

use crate::spread::Spread;

pub const PHASES: [&str; 3] = ["apply", "no-op plan", "destroy"];
pub const APPLY: usize = 0;
pub const PLAN: usize = 1;
pub const DESTROY: usize = 2;

/// One workload under one engine.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub rounds: u16,
    pub counts_in_mean: bool,
    pub phases: Vec<Phase>,
}

#[derive(Serialize, Deserialize)]
pub struct Phase {
    pub ours: Figures,
    pub upstream: Option<Figures>,
    /// Seconds that no provider can save; see `docs/benchmark.md`.
    pub floor: Option<f64>,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    pub seconds: Spread,
    pub requests: f64,
    pub cpu_ms: f64,
    pub peak_mib: f64,
    pub own_mib: f64,
}

impl Phase {
    pub fn gain(&self) -> Option<f64> {
        Some(self.upstream.as_ref()?.seconds.median / self.ours.seconds.median)
    }

    pub fn gain_at_floor(&self) -> Option<f64> {
        Some(self.upstream.as_ref()?.seconds.median / self.floor?.min(self.ours.seconds.median))
    }

    /// Its cells in a table, each with our figure before upstream's.
    pub fn cells(&self) -> [String; 7] {
        let both = |show: fn(&Figures) -> String| {
            format!("{} / {}", show(&self.ours), self.upstream.as_ref().map_or("-".into(), show))
        };
        [
            both(|it| it.seconds.to_string()),
            self.gain().map_or("skipped".into(), |gain| format!("{gain:.1}x")),
            self.floor.map_or(String::new(), |floor| format!("{floor:.2}")),
            both(|it| format!("{:.0}", it.requests)),
            both(|it| format!("{:.0}", it.cpu_ms)),
            both(|it| format!("{:.0}", it.peak_mib)),
            both(|it| format!("{:.1}", it.own_mib)),
        ]
    }
}

pub const COLUMNS: [&str; 7] =
    ["seconds", "gain", "floor", "requests", "CPU ms", "peak MiB", "own MiB"];

pub fn folder() -> PathBuf {
    programs::repository().join("target/bench")
}

impl Row {
    /// Prints and keeps it.
    pub fn publish(&self) {
        let print = |title: &str, [seconds, gain, floor, requests, cpu, peak, own]: [String; 7]| {
            println!(
                "  {title:<12}{seconds:<48}{gain:>8}{floor:>7}{requests:>13}{cpu:>14}{peak:>10}{own:>13}"
            );
        };
        println!("\n{}: Ironbridge / upstream, rounds: {}", self.name, self.rounds);
        print("", COLUMNS.map(String::from));
        PHASES.iter().zip(&self.phases).for_each(|(title, phase)| print(title, phase.cells()));
        let file = folder().join("rows").join(self.name.replace('/', " "));
        write_file(&file, serde_json::to_string(self).expect("it is plain data"));
    }

    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(folder().join("rows")).into_iter().flatten().flatten();
        let parse = |file: fs::DirEntry| serde_json::from_str(&read_file(&file.path())).ok();
        let mut rows: Vec<Self> = files.filter_map(parse).collect();
        rows.sort_by(|one, other| one.name.cmp(&other.name));
        rows
    }
}
