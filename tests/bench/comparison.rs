//! Takes Ironbridge and the upstream provider through one workload, in turns.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::Command;
use std::time::Instant;

use ironbridge_tests::{EngineKind, Run, lab, programs};

use crate::back_end::BackEnd;
use crate::probe::{Probe, Usage};
use crate::project::{Project, Provider};
use crate::results::{DESTROY, Figures, PHASES, PLAN, Phase, Row};
use crate::spread::Spread;
use crate::sweep;
use crate::workloads::{Place, Size, Workload};

/// One result for each phase.
type Round = [Sample; PHASES.len()];

pub struct Sample {
    pub seconds: f64,
    requests: usize,
    /// For how long the lab had a request under way.
    answering_seconds: f64,
    /// What the engine and the lab take by themselves.
    floor_on_lab: f64,
    pub usage: Usage,
}

impl Sample {
    fn of(command: Command, back_end: &BackEnd, probe: Option<&Probe>) -> Self {
        let (earlier, busy) = (back_end.requests(), back_end.busy_seconds());
        let start = Instant::now();
        Run::of(command).succeeded();
        let seconds = start.elapsed().as_secs_f64();
        let spent = back_end.busy_seconds().into_iter().zip(busy).map(|(now, then)| now - then);
        Self {
            seconds,
            requests: back_end.requests() - earlier,
            answering_seconds: back_end.answering_seconds(earlier),
            floor_on_lab: spent.fold(0.0, f64::max),
            usage: probe.map(Probe::take_usage).unwrap_or_default(),
        }
    }
}

pub struct Contest<'a> {
    pub workload: &'a Workload,
    pub engine: EngineKind,
}

impl Contest<'_> {
    pub fn name(&self) -> String {
        let Workload { group, name, .. } = self.workload;
        format!("{group}/{name}/{}", self.engine.program())
    }

    pub fn run(&self, rounds: u16) -> Row {
        let peer = match self.engine {
            EngineKind::Pulumi => {
                lab::go_bridge().filter(|_| self.workload.cloud.name == "openstack")
            }
            _ => programs::peer(self.workload.cloud),
        };
        let ours_alone = || self.measure(&[Provider::Ours], rounds);
        let Some(peer) = peer else { return ours_alone() };
        let both = || self.measure(&[Provider::Ours, Provider::Peer(peer)], rounds);
        if self.workload.group != sweep::GROUP {
            return both();
        }
        // Some types meet a fault of upstream's. The panic has printed which.
        catch_unwind(AssertUnwindSafe(both)).unwrap_or_else(|_| ours_alone())
    }

    fn measure(&self, providers: &[Provider], rounds: u16) -> Row {
        let in_turns = |is_probed: bool, is_checked: bool| {
            let round = |(at, each)| {
                let other = providers.get(1 - at).filter(|_| is_checked);
                self.round(each, is_probed, other, false)
            };
            Vec::from_iter(providers.iter().enumerate().map(round))
        };
        // The probe adds a few milliseconds, so a small workload has it in a warm-up only.
        let is_small = self.workload.size == Size::Small;
        let mut all = vec![in_turns(true, true)];
        all.extend((u16::from(!is_small)..rounds).map(|_| in_turns(!is_small, false)));
        let (probed, timed) = (&all[0], &all[usize::from(is_small)..]);

        let figures = |provider: usize, phase: usize| {
            let samples = || timed.iter().map(|round| &round[provider][phase]);
            let Usage { cpu_ms, peak_mib, own_mib, .. } = probed[provider][phase].usage;
            let requests = Spread::of(samples().map(|it| it.requests as f64)).median;
            Figures {
                seconds: Spread::of(samples().map(|it| it.seconds)),
                requests,
                cpu_ms,
                peak_mib,
                own_mib,
            }
        };
        let phase = |at: usize| Phase {
            ours: figures(0, at),
            upstream: providers.get(1).map(|_| figures(1, at)),
            floor: None,
        };
        let mut phases = Vec::from_iter((0..PHASES.len()).map(phase));
        let counts_in_mean = self.workload.counts_in_mean;
        if counts_in_mean {
            self.add_floors(&mut phases, timed);
        }
        Row { name: self.name(), rounds, counts_in_mean, phases }
    }

    /// On the sandbox: the run with no latency and instant tasks, plus the workload's
    /// least waits. On the lab: what each round has found.
    fn add_floors(&self, phases: &mut [Phase], timed: &[Vec<Round>]) {
        let is_simulated = matches!(self.workload.place, Place::Sandbox(_));
        let floors_of = |rounds: &Vec<Round>| match is_simulated {
            true => self.round(&Provider::Ours, false, None, true).map(|it| it.seconds),
            false => rounds[0].each_ref().map(|it| it.floor_on_lab),
        };
        let floors = Vec::from_iter(timed.iter().map(floors_of));
        for (at, phase) in phases.iter_mut().enumerate() {
            let median = Spread::of(floors.iter().map(|round| round[at])).median;
            phase.floor = Some(median + self.workload.least_waits[at]);
        }
    }

    /// Starts from an empty cloud or project. The `checker` must find the objects as configured.
    pub fn round(
        &self,
        provider: &Provider,
        is_probed: bool,
        checker: Option<&Provider>,
        is_instant: bool,
    ) -> Round {
        let (back_end, world) = self.workload.start(is_instant);
        let probe = is_probed.then(|| match provider {
            Provider::Ours => {
                Probe::around(&world, &programs::ironbridge(), &["provider", world.cloud.name])
            }
            Provider::Peer(binary) => Probe::around(&world, binary, &[]),
        });
        let mut project = Project::new(&world, self.engine, &self.workload.program);
        project.install(provider, probe.as_ref());
        let take_phase = |phase| {
            if let (DESTROY, Some(checker)) = (phase, checker) {
                project.install(checker, None);
                Run::of(project.command(PLAN)).succeeded();
                project.install(provider, probe.as_ref());
            }
            // Making the command runs `init`, which is not to be timed.
            let mut sample = Sample::of(project.command(phase), &back_end, probe.as_ref());
            // In a small plan the engine and the lab work in turns, so their times add up.
            let is_small_plan = phase == PLAN && self.workload.size == Size::Small;
            if is_small_plan && !is_probed && matches!(back_end, BackEnd::Lab(_)) {
                let alone = Sample::of(project.plan_without_refresh(), &back_end, None);
                sample.floor_on_lab =
                    alone.seconds - alone.answering_seconds + sample.answering_seconds;
            }
            sample
        };
        catch_unwind(AssertUnwindSafe(|| std::array::from_fn(take_phase))).unwrap_or_else(|panic| {
            // The lab outlives a round, and some names are unique in all of it.
            project.install(&Provider::Ours, None);
            let _ = Run::of(project.command(DESTROY));
            resume_unwind(panic)
        })
    }
}
