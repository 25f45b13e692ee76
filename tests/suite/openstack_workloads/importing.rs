//! A whole running stack, imported into its own configuration.

use ironbridge_tests::{Cli, Terraform, lab, trials, write_file};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

pub fn trials() -> Vec<Trial> {
    trials![a_whole_stack_is_imported_without_a_replacement as OpenStack]
}

fn a_whole_stack_is_imported_without_a_replacement() {
    let world = lab::member_world();
    let [maker, importer] = [(); 2].map(|()| Terraform::new(&world, Cli::Terraform));
    for project in [&maker, &importer] {
        project.write(include_str!("running_stack.tf"));
    }
    maker.apply();
    let made = maker.state();
    let import = |(address, object): (&String, &Json)| json!({ "to": address, "id": object["id"] });
    let imports = json!({ "import": made.iter().map(import).collect::<Json>() });
    write_file(&importer.folder.join("imports.tf.json"), imports.to_string());

    let plan = importer.plan();
    let actions = plan.actions();
    assert_eq!(actions.len(), made.len());
    assert!(actions.values().all(|action| ["import", "update"].contains(action)), "{}", plan.run);
    plan.run.clone().says("Recording user_data").never_says("wipes its root disk");

    let api = lab::Api::of(&world);
    let before = api.requests().len();
    importer.apply_plan().never_says("The cloud changed");
    let writes = api.requests().split_off(before).into_iter().filter(|it| it["method"] != "GET");
    let to_servers: Vec<_> =
        writes.filter(|it| it["path"].to_string().contains("/action")).collect();
    assert_eq!(to_servers, [] as [Json; 0]);
    importer.expect_no_changes();
    importer.destroy();
}
