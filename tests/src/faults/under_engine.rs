//! One fault under a real engine, with real signals. Any provider can be put through it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;

use super::{Aim, Attack, Fault, Proxy};
use crate::{Declaration, Engine, Run, Running, wait_for};

/// What became of the object, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    RiddenOut,
    /// The run failed, and the next put everything right.
    Failed,
    /// The run failed with the command to import the object, after which all was right.
    NamedForImport,
    /// An object was left outside the state, or made twice.
    Orphaned,
    /// A refresh dropped the live object from the state.
    Forgotten,
}

/// Strikes the first write of the create of the program's last declaration.
pub fn during_create(
    (engine, proxy): (&dyn Engine, &Proxy),
    program: &[Declaration],
    fault: Fault,
    outlives_destroy: bool,
) -> (Verdict, Run) {
    let (census, last) = (proxy.census(), program.len() - 1);
    if last > 0 {
        engine.converge(&program[..last]);
    }
    engine.declare(program);
    let run = strike(proxy, engine.apply_command(), fault, Aim::FirstWrite);
    let import_id = import_id(&run);
    if import_id.is_some() {
        let mut program = program.to_vec();
        program[last].import_id.clone_from(&import_id);
        engine.declare(&program);
    }
    let converges = run.is_success() || Run::of(engine.apply_command()).is_success();
    if converges {
        engine.expect_no_changes();
    }
    let is_destroyed = converges && Run::of(engine.destroy_command()).is_success();
    let verdict = match import_id {
        _ if !is_destroyed || (!outlives_destroy && proxy.census() != census) => Verdict::Orphaned,
        _ if run.is_success() => Verdict::RiddenOut,
        Some(_) => Verdict::NamedForImport,
        None => Verdict::Failed,
    };
    (verdict, run)
}

/// Strikes the first read of a refresh.
pub fn during_refresh(
    (engine, proxy): (&dyn Engine, &Proxy),
    program: &[Declaration],
    fault: Fault,
) -> (Verdict, Run) {
    engine.declare(program);
    Run::of(engine.apply_command()).succeeded();
    let ids = engine.ids();
    let run = strike(proxy, engine.refresh_command(), fault, Aim::FirstRead);
    let verdict = match run.is_success() {
        _ if engine.ids() != ids => Verdict::Forgotten,
        true => Verdict::RiddenOut,
        false => Verdict::Failed,
    };
    (verdict, run)
}

fn strike(proxy: &Proxy, command: std::process::Command, fault: Fault, aim: Aim) -> Run {
    let [is_due, is_pressed] = [(); 2].map(|()| Arc::new(AtomicBool::new(false)));
    let (due, pressed) = (is_due.clone(), is_pressed.clone());
    let interrupt = Arc::new(move || {
        due.store(true, Ordering::SeqCst);
        wait_for(|| pressed.load(Ordering::SeqCst).then_some(()));
    });
    let (run, script) = proxy.during(Some(Attack { fault, aim, interrupt }), || {
        let mut running = Running::start(command);
        if fault == Fault::Interrupt {
            running.wait_until("the request", |_| is_due.load(Ordering::SeqCst));
            running.interrupt();
            let words = ["Stopping operation", "Interrupt received", "^C received"];
            running.wait_until("the engine to stop", |run| words.iter().any(|it| run.mentions(it)));
            is_pressed.store(true, Ordering::SeqCst);
        }
        running.finish()
    });
    assert!(!script.struck.is_empty(), "{fault:?} struck nothing in {run}");
    run
}

fn import_id(run: &Run) -> Option<String> {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:terraform\s+import\s+ADDRESS|pulumi\s+import\s+\S+\s+\S+)\s+(\S+)").unwrap()
    });
    [&run.stdout, &run.stderr].into_iter().find_map(|said| Some(COMMAND.captures(said)?[1].into()))
}
