//! Runs one program under any engine, for tests of what must hold in all of them.

mod declaration;
mod pulumi;
mod terraform;

use std::collections::BTreeMap;
use std::process::Command;

pub use declaration::{Declaration, Served};
use ironbridge_core::Value;
use libtest_mimic::Trial;

use crate::{Cli, Pulumi, Run, Terraform, Tier, World, trial};

/// A project. A method that fails panics with the engine's output.
pub trait Engine {
    /// Replaces the program.
    fn declare(&self, program: &[Declaration]);

    /// Applies the program, which must take exactly these actions on its resources: `create`,
    /// `update`, `replace` or `import`, by name.
    fn apply_expecting(&self, program: &[Declaration], actions: &BTreeMap<&str, &str>);

    /// Whether the following commands run under `ironbridge sandbox --`.
    fn run_under_sandbox(&mut self, is_under: bool);

    fn plan_command(&self) -> Command;

    fn apply_command(&self) -> Command;

    fn refresh_command(&self) -> Command;

    fn destroy_command(&self) -> Command;

    /// The ids of the objects in state, in the order of their names.
    fn ids(&self) -> Vec<String>;

    /// Requires that a plan with a refresh is empty.
    fn expect_no_changes(&self);

    /// What the engine holds for each declaration, in Terraform's shape.
    fn values(&self, program: &[Declaration]) -> BTreeMap<String, Value>;

    /// Drops objects from state and leaves them in the cloud.
    fn forget(&self, objects: &[&Declaration]);

    fn destroy_all(&self) {
        let run = Run::of(self.destroy_command()).succeeded();
        assert_eq!(self.ids(), [""; 0], "after {run}");
    }

    /// Declares and applies a program, after which nothing may be left to do.
    fn converge(&self, program: &[Declaration]) {
        self.declare(program);
        Run::of(self.apply_command()).succeeded();
        self.expect_no_changes();
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    Terraform,
    Tofu,
    Pulumi,
}

impl EngineKind {
    pub const ALL: [Self; 3] = [Self::Terraform, Self::Tofu, Self::Pulumi];
    /// One for each protocol.
    pub const MAIN: [Self; 2] = [Self::Terraform, Self::Pulumi];

    pub fn program(self) -> &'static str {
        self.cli().map_or("pulumi", Cli::program)
    }

    /// `None` for Pulumi.
    pub fn cli(self) -> Option<Cli> {
        match self {
            Self::Terraform => Some(Cli::Terraform),
            Self::Tofu => Some(Cli::Tofu),
            Self::Pulumi => None,
        }
    }

    pub fn project(self, world: &World) -> Box<dyn Engine + '_> {
        match self.cli() {
            Some(cli) => Box::new(Terraform::new(world, cli)),
            None => Box::new(Pulumi::new(world)),
        }
    }
}

/// One trial under each of `kinds`.
pub fn under_engines(kinds: &[EngineKind], name: &str, test: fn(EngineKind)) -> Vec<Trial> {
    let one = |&kind: &EngineKind| trial(format!("{name}::{}", kind.program()), move || test(kind));
    Tier::Engines.assign_all(kinds.iter().map(one))
}

/// Trials for each of the listed functions under each of the engines.
#[macro_export]
macro_rules! engine_trials {
    ($kinds:expr; $($test:ident),* $(,)?) => {
        [$($crate::under_engines(&$kinds, $crate::name_of!($test), $test)),*].into_iter().flatten()
    };
}
