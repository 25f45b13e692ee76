//! `moved` from the long type names to the short ones, and back.

use ironbridge_tests::{
    Cli, Declaration, Engine, Served, Terraform, name_of, under_both_clis, write_file,
};
use libtest_mimic::Trial;

use super::{cloud, web_rule, world};

pub fn trials() -> Vec<Trial> {
    let mut all = Vec::new();
    all.extend(under_both_clis(name_of!(a_move_writes_nothing), a_move_writes_nothing));
    all.extend(under_both_clis(
        name_of!(a_rule_cannot_become_a_guest),
        a_rule_cannot_become_a_guest,
    ));
    all
}

fn under_long_name(short: Declaration) -> Declaration {
    let name = short.served.address().replace("proxmox_", "proxmox_virtual_environment_");
    Declaration { served: Served::resource(cloud(), &name), ..short }
}

fn declare_moves(project: &Terraform, from: &[Declaration], to: &[Declaration]) {
    project.declare(to);
    let block = |(from, to): (&Declaration, &Declaration)| {
        format!("moved {{\n  from = {}\n  to = {}\n}}\n", from.address(), to.address())
    };
    write_file(
        &project.folder.join("moved.tf"),
        from.iter().zip(to).map(block).collect::<String>(),
    );
}

fn a_move_writes_nothing(cli: Cli) {
    let world = world();
    let project = Terraform::new(&world, cli);
    let (short, long) = (web_rule(), web_rule().map(under_long_name));
    project.declare(&long);
    project.apply().says("proxmox_harule");
    let (created, earlier_requests) = (project.values(&long), world.sandbox().requests().len());

    for (from, to) in [(&long, &short), (&short, &long)] {
        declare_moves(&project, from, to);
        project.plan().expect(&[]).run.says(&format!("has moved to {}", to[1].address()));
        project.apply_plan();
        assert_eq!(project.values(to), created);
    }
    let requests = world.sandbox().requests().split_off(earlier_requests);
    assert!(requests.iter().all(|request| request.method == "GET"), "{requests:?}");
}

fn a_rule_cannot_become_a_guest(cli: Cli) {
    let world = world();
    let project = Terraform::new(&world, cli);
    let [_, rule] = web_rule();
    project.converge(&web_rule());
    declare_moves(&project, &[rule], &[super::guest(101)]);
    project.run(&["plan"]).failed().says("another kind of object");
}
