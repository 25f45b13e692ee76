//! Measures a provider that an engine starts, by standing between the two as its parent.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, ffi::OsString, thread};

use anyhow::Context;
use ironbridge_tests::{World, read_file, write_file};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use serde::{Deserialize, Serialize};
use wait4::{ResUse, Wait4};

/// The first argument by which a launcher makes this program the probe.
const AS_PROBE: &str = "--as-probe";
const SAMPLES_EVERY: Duration = Duration::from_millis(10);

#[derive(Serialize, Deserialize)]
enum Reading {
    Handshake {
        cpu_ms: f64,
    },
    /// The last of a process counts, since Pulumi kills its providers and their probes with them.
    Used {
        process: u32,
        cpu_ms: f64,
        peak_mib: f64,
        own_mib: f64,
    },
}

/// What the provider processes that an engine started have used.
#[derive(Default)]
pub struct Usage {
    /// For each process, from its start to the line that tells the engine where to connect.
    pub handshake_cpu_ms: Vec<f64>,
    pub cpu_ms: f64,
    /// Of the largest.
    pub peak_mib: f64,
    /// The same without the pages of the program's file, which all its processes share.
    pub own_mib: f64,
}

pub struct Probe {
    /// Give this to the engine in place of the provider.
    pub launcher: PathBuf,
    readings: PathBuf,
}

impl Probe {
    pub fn around(world: &World, provider: &Path, arguments: &[&str]) -> Self {
        let folder = world.new_folder("probe");
        let (launcher, readings) = (folder.join("launcher"), folder.join("readings"));
        let this = env::current_exe().expect("the running program has a path");
        let command =
            format!("{this:?} {AS_PROBE} {readings:?} {provider:?} {}", arguments.join(" "));
        write_file(&launcher, format!("#!/bin/sh\nexec {command} \"$@\"\n"));
        fs::set_permissions(&launcher, Permissions::from_mode(0o755)).expect("the file is ours");
        write_file(&readings, "");
        Self { launcher, readings }
    }

    /// What was used since the last call.
    pub fn take_usage(&self) -> Usage {
        let (mut usage, mut cpu_by_process) = (Usage::default(), BTreeMap::new());
        for line in read_file(&self.readings).lines() {
            match serde_json::from_str(line).expect("a probe wrote it") {
                Reading::Handshake { cpu_ms } => usage.handshake_cpu_ms.push(cpu_ms),
                Reading::Used { process, cpu_ms, peak_mib, own_mib } => {
                    cpu_by_process.insert(process, cpu_ms);
                    usage.peak_mib = usage.peak_mib.max(peak_mib);
                    usage.own_mib = usage.own_mib.max(own_mib);
                }
            }
        }
        usage.cpu_ms = cpu_by_process.values().sum();
        write_file(&self.readings, "");
        usage
    }
}

/// Acts as the probe if a [`Probe::launcher`] started this process.
pub fn run_if_launched() -> Option<ExitCode> {
    let arguments: Vec<OsString> = env::args_os().collect();
    let [_, mode, readings, provider, rest @ ..] = arguments.as_slice() else { return None };
    (mode == AS_PROBE).then(|| {
        watch(Command::new(provider).args(rest), Path::new(readings)).expect("the probe failed")
    })
}

fn watch(provider: &mut Command, readings: &Path) -> anyhow::Result<ExitCode> {
    let readings = File::options().append(true).open(readings)?;
    let record = |reading: Reading| -> anyhow::Result<()> {
        // One write for the line, since several providers may run at once.
        Ok((&readings).write_all((serde_json::to_string(&reading)? + "\n").as_bytes())?)
    };

    let mut child = provider.stdout(Stdio::piped()).spawn()?;
    let mut output = BufReader::new(child.stdout.take().context("the output is piped")?);
    let mut handshake = String::new();
    output.read_line(&mut handshake)?;
    record(Reading::Handshake { cpu_ms: cpu_ms_so_far(Pid::from_child(&child))? })?;
    print!("{handshake}");
    let process = child.id();
    thread::scope(|scope| {
        let copying = scope.spawn(|| io::copy(&mut output, &mut io::stdout()));
        while let Some(reading) = used_so_far(process).filter(|_| !copying.is_finished()) {
            record(reading)?;
            thread::sleep(SAMPLES_EVERY);
        }
        anyhow::Ok(())
    })?;

    // Its `maxrss` is no use: a child starts from that of its parent.
    let ResUse { status, rusage } = child.wait4()?;
    let cpu_ms = (rusage.utime + rusage.stime).as_secs_f64() * 1e3;
    record(Reading::Used { process, cpu_ms, peak_mib: 0.0, own_mib: 0.0 })?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// `None` once the process has ended.
fn used_so_far(process: u32) -> Option<Reading> {
    const MS_PER_TICK: f64 = 10.0;
    let file = |name: &str| fs::read_to_string(format!("/proc/{process}/{name}")).ok();
    let status = file("status")?;
    let mib = |field: &str| {
        Some(status.split_once(field)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1024.0)
    };
    let counts = file("stat")?;
    let ticks = counts.split(' ').skip(13).take(2).filter_map(|ticks| ticks.parse::<f64>().ok());
    Some(Reading::Used {
        process,
        cpu_ms: ticks.sum::<f64>() * MS_PER_TICK,
        peak_mib: mib("VmHWM:")?,
        own_mib: mib("RssAnon:")?,
    })
}

/// Pauses the child to read it: the kernel's count for a running thread lags by milliseconds.
fn cpu_ms_so_far(child: Pid) -> anyhow::Result<f64> {
    kill_process(child, Signal::STOP)?;
    waitpid(Some(child), WaitOptions::UNTRACED)?;
    let mut nanoseconds = 0.0;
    for thread in fs::read_dir(format!("/proc/{}/task", child.as_raw_pid()))? {
        let counts = fs::read_to_string(thread?.path().join("schedstat"))?;
        nanoseconds += counts.split(' ').next().unwrap_or_default().parse::<f64>()?;
    }
    kill_process(child, Signal::CONT)?;
    Ok(nanoseconds / 1e6)
}
