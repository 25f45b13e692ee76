//! Whole stacks on the lab, handed between Ironbridge and the Go providers.

use std::path::PathBuf;

use ironbridge_tests::lab::{self, Api};
use ironbridge_tests::{
    Cli, Engine, Pulumi, Terraform, Tier, World, items, name_of, openstack_stacks, programs, trial,
    wait_for, with_peer, with_reference,
};
use libtest_mimic::Trial;

pub fn trials() -> Vec<Trial> {
    let cloud = &ironbridge_openstack::CLOUD;
    let lacks_reference = programs::reference().is_none();
    let mut all = vec![with_reference(
        name_of!(the_reference_stack_serves_a_plain_user),
        the_reference_stack_serves_a_plain_user,
    )];
    for (suffix, upstream_first) in [("from_upstream", true), ("to_upstream", false)] {
        let name = |test: &str| format!("{test}::{suffix}");
        all.extend([
            with_peer(name(name_of!(terraform_hands_over)), cloud, move || {
                terraform_hands_over(upstream_first)
            }),
            trial(name(name_of!(the_reference_stack_is_handed_over)), move || {
                the_reference_stack_is_handed_over(upstream_first)
            })
            .with_ignored_flag(lacks_reference),
            trial(name(name_of!(pulumi_hands_over)), move || pulumi_hands_over(upstream_first)),
        ]);
    }
    Tier::OpenStack.assign_all(all)
}

fn the_reference_stack_serves_a_plain_user(reference: PathBuf) {
    let world = lab::member_world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.copy_from(&reference.join("cases/openstack-stack"));
    project.apply();
    project.expect_no_changes();
    project.destroy();
    expect_nothing_left(&world);
}

fn the_reference_stack_is_handed_over(upstream_first: bool) {
    // Upstream can export a volume only as an admin.
    let world = lab::admin_world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.copy_from(&programs::reference().unwrap().join("cases/openstack-stack"));
    hand_over(&project, upstream_first);
    expect_nothing_left(&world);
}

fn terraform_hands_over(upstream_first: bool) {
    let world = lab::member_world();
    let project = Terraform::new(&world, Cli::Terraform);
    project.declare(&openstack_stacks::server());
    hand_over(&project, upstream_first);
    expect_nothing_left(&world);
}

fn hand_over(project: &Terraform, upstream_first: bool) {
    let switch =
        |to_upstream| if to_upstream { project.switch_to_peer() } else { project.switch_to_ours() };
    switch(upstream_first);
    project.apply();
    switch(!upstream_first);
    project.plan_with(&["-refresh=false"]).expect(&[]);
    project.plan().expect(&[]);
    project.destroy();
}

fn pulumi_hands_over(upstream_first: bool) {
    let world = lab::member_world();
    let mut project = Pulumi::new(&world);
    let switch = |project: &mut Pulumi, to_upstream| {
        if to_upstream {
            lab::use_go_bridge(project)
        } else {
            project.use_binary(&programs::ironbridge())
        }
        project.declare(&openstack_stacks::server());
    };
    switch(&mut project, upstream_first);
    project.up();
    switch(&mut project, !upstream_first);
    project.expect_no_changes();
    project.refresh();
    project.expect_no_changes();
    project.destroy();
    expect_nothing_left(&world);
}

fn expect_nothing_left(world: &World) {
    let api = Api::of(world);
    let own =
        |kind: &str| format!("v2.0/{}?project_id={}", kind.replace('_', "-"), api.project_id());
    let neutron = ["networks", "subnets", "ports", "routers", "floatingips", "security_groups"];
    let others = [("compute", "servers"), ("volumev3", "volumes")]
        .map(|(service, kind)| (service, kind, kind.to_owned()));
    for (service, kind, path) in
        neutron.map(|kind| ("network", kind, own(kind))).into_iter().chain(others)
    {
        // Nova leaves the deletion of a server's own volume to Cinder, which takes a moment.
        let is_empty =
            || items(&api.get(service, &path)[kind]).iter().all(|it| it["name"] == "default");
        wait_for(|| is_empty().then_some(())).unwrap_or_else(|| panic!("{kind} are left"));
    }
}
