//! Flavors, images and volume types that do not exist, and updates that hurt.

use std::collections::BTreeSet;

use ironbridge_openstack::CLOUD;
use ironbridge_sandbox::openstack::IMAGE_ID;
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{
    Declaration, Direct, EngineKind, Run, Served, World, block_on, engine_trials, lab, trials,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::{Row, Table, foreseen};

const NO_SUCH_ID: &str = "0badf00d-0000-4000-8000-000000000000";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        no_case_draws_a_warning,
        many_new_objects_share_a_few_requests,
        nothing_is_asked_where_nothing_can_be_found,
        a_login_that_may_not_look_hears_nothing,
        a_real_cloud_draws_the_same_warnings as OpenStack,
    ];
    all.extend(engine_trials![EngineKind::MAIN; each_finding_is_shown]);
    all
}

fn declare(name: &str, type_name: &str, config: Json) -> Declaration {
    let served = Served::resource(&CLOUD, &format!("openstack_{type_name}"));
    Declaration::new(name, served, &config.into())
}

fn server(name: &str, more: Json) -> Declaration {
    let plain = json!({
        "name": name, "image_name": "blank", "flavor_name": "m1.tiny", "network_mode": "none",
    });
    declare(name, "compute_instance_v2", plain).with(more)
}

fn volume(name: &str, more: Json) -> Declaration {
    declare(name, "blockstorage_volume_v3", json!({ "name": name, "size": 2 })).with(more)
}

fn database(name: &str, more: Json) -> Declaration {
    let plain = json!({
        "name": name, "flavor_id": "1", "size": 1, "datastore": { "type": "mysql", "version": "8.0" },
    });
    declare(name, "db_instance_v1", plain).with(more)
}

fn boot_volume(image_id: &str, volume_type: &str) -> Json {
    json!({
        "source_type": "image", "destination_type": "volume", "volume_size": 1,
        "uuid": image_id, "volume_type": volume_type,
    })
}

/// The lab and the sandbox offer the same flavors, image and volume types.
fn creates(image_id: &str) -> Vec<Row> {
    let unknown_image = format!("Unknown image '{NO_SUCH_ID}'");
    let new_image = json!({
        "name": "new", "container_format": "bare", "disk_format": "raw", "local_file_path": "disk",
    });
    let new_flavor = json!({ "name": "new", "ram": 512, "vcpus": 1, "disk": 1 });
    vec![
        Row::create(server("by_name", json!({}))),
        // An id counts before a name.
        Row::create(server(
            "by_id",
            json!({ "flavor_id": "2", "image_id": image_id, "flavor_name": "x", "image_name": "x" }),
        )),
        Row::create(server("names", json!({ "flavor_name": "m1.huge", "image_name": "plan9" })))
            .says("Unknown flavor 'm1.huge'")
            .says("Unknown image 'plan9'"),
        Row::create(server("ids", json!({ "flavor_id": "77", "image_id": NO_SUCH_ID })))
            .says("Unknown flavor '77'")
            .says(&unknown_image),
        // Its own image is ignored.
        Row::create(server(
            "from_volume",
            json!({ "image_name": "x", "block_device": boot_volume(image_id, "fast") }),
        )),
        Row::create(server("devices", json!({ "block_device": boot_volume(NO_SUCH_ID, "tape") })))
            .says(&unknown_image)
            .says("Unknown volume type 'tape'"),
        Row::create(volume("filled", json!({ "image_id": image_id, "volume_type": "bulk" }))),
        Row::create(volume("filled_by_name", json!({ "image_id": "blank" }))),
        Row::create(volume("unfit", json!({ "image_id": NO_SUCH_ID, "volume_type": "tape" })))
            .says(&unknown_image)
            .says("Unknown volume type 'tape'"),
        Row::create(database("database", json!({ "volume_type": "fast" }))),
        Row::create(database(
            "unfit_database",
            json!({ "flavor_id": "77", "volume_type": "tape" }),
        ))
        .says("Unknown flavor '77'")
        .says("Unknown volume type 'tape'"),
        Row::create(declare("image", "images_image_v2", new_image)),
        Row::create(declare("flavor", "compute_flavor_v2", new_flavor)),
        Row::create(declare("type", "blockstorage_volume_type_v3", json!({ "name": "new" }))),
        Row::create(server(
            "on_new_names",
            json!({ "flavor_name": "${flavor.name}", "image_name": "${image.name}" }),
        )),
        Row::create(server("on_new_id", json!({ "image_id": "${image.id}", "image_name": "x" }))),
        Row::create(volume("of_new_type", json!({ "volume_type": "${type.name}" }))),
        Row::create(volume("somewhere", json!({ "region": "${image.id}", "volume_type": "x" }))),
    ]
}

fn each_finding_is_shown(kind: EngineKind) {
    let plain = |name| server(name, json!({}));
    let file = json!({ "personality": [{ "file": "/etc/motd", "content": "hi" }] });
    let attachment = json!({ "instance_id": "${kept.id}", "volume_id": "${attached.id}" });
    let mut rows = vec![
        Row::keep(plain("kept")),
        Row::change(plain("renamed"), json!({ "name": "other" })),
        Row::change(plain("resized"), json!({ "flavor_name": "m1.small" }))
            .says("Resizing server 'resized' reboots it"),
        Row::change(plain("oversized"), json!({ "flavor_name": "m1.huge" }))
            .says("reboots it")
            .says("Unknown flavor 'm1.huge'"),
        Row::change(
            server("off", json!({ "power_state": "shutoff" })),
            json!({ "flavor_id": "2" }),
        ),
        Row::change(plain("rebuilt"), json!({ "image_name": "plan9" }))
            .says("Rebuilding server 'rebuilt' wipes its root disk")
            .says("Unknown image 'plan9'"),
        Row::change(plain("refiled"), file).says("wipes its root disk"),
        Row::change(volume("grown", json!({})), json!({ "size": 3, "volume_type": "bulk" })),
        Row::change(volume("shrunk", json!({})), json!({ "size": 1 }))
            .says("Volume 'shrunk' cannot shrink"),
        Row::change(volume("retyped", json!({})), json!({ "volume_type": "tape" }))
            .says("Unknown volume type 'tape'"),
        Row::change(volume("attached", json!({})), json!({ "size": 3 }))
            .says("cannot grow while it is attached"),
        Row::keep(declare("attachment", "compute_volume_attach_v2", attachment)),
    ];
    rows.extend(creates(IMAGE_ID));
    let world = World::new(&CLOUD);
    let table = Table::prepare(&world, kind, rows);
    // Pulumi previews without a refresh, and so would not know of the attachment.
    if kind == EngineKind::Pulumi {
        Run::of(table.project.refresh_command()).succeeded();
    }
    table.check();
}

fn a_real_cloud_draws_the_same_warnings() {
    let world = lab::member_world();
    let api = lab::Api::of(&world);
    let blank = api.get("image", "v2/images?name=blank");
    let mut rows = creates(blank["images"][0]["id"].as_str().unwrap());
    for _ in 0..2 {
        api.post("image", "v2/images", json!({ "name": "twin" }));
    }
    let ambiguous = server("ambiguous", json!({ "image_name": "twin" }));
    rows.push(Row::create(ambiguous).says("2 images are called 'twin'"));
    Table::prepare(&world, EngineKind::Terraform, rows).check();
}

fn no_case_draws_a_warning() {
    super::expect_none_for_cases(&CLOUD);
}

fn many_new_objects_share_a_few_requests() {
    let world = World::new(&CLOUD);
    let direct = Direct::new(&world);
    let filled = json!({ "image_id": IMAGE_ID, "volume_type": "fast" });
    for each in [server("web", json!({})), volume("data", filled)].iter().cycle().take(250) {
        let plan = direct.plan(each.resource(), None, &each.config).unwrap();
        assert_eq!(block_on(direct.provider.foresee(each.resource(), None, &plan)).to_string(), "");
    }
    let requests = world.sandbox().requests();
    let asked = BTreeSet::from_iter(requests.iter().map(|it| it.path.rsplit('/').next().unwrap()));
    assert_eq!(Vec::from_iter(asked), [IMAGE_ID, "detail", "images", "tokens", "types"]);
    // An answer is kept for a few seconds, which a busy machine may outlast.
    assert!(requests.len() <= 1 + 4 * 3, "{requests:#?}");
    let mut lists = requests.iter().filter(|it| it.path.ends_with("/images"));
    assert!(lists.all(|it| format!("{:?}", it.params).contains("blank")), "{requests:#?}");
}

fn nothing_is_asked_where_nothing_can_be_found() {
    let world = World::new(&CLOUD);
    let (web, data) = (server("web", json!({})), volume("data", json!({ "volume_type": "fast" })));
    let [web_state, data_state] = [&web, &data]
        .map(|it| Direct::new(&world).apply(it.resource(), None, &it.config).unwrap().1);
    let before = world.sandbox().requests().len();
    for (it, prior) in [
        (volume("plain", json!({})), None),
        (web.clone(), Some(&web_state)),
        (web.with(json!({ "name": "other" })), Some(&web_state)),
        (data.with(json!({ "size": 3 })), Some(&data_state)),
    ] {
        assert_eq!(foreseen(&world, it.resource(), prior, &it.config).to_string(), "");
    }
    assert_eq!(world.sandbox().requests().len(), before);
}

fn a_login_that_may_not_look_hears_nothing() {
    let world = World::new(&CLOUD);
    let web = server("web", json!({ "flavor_name": "m1.huge", "image_name": "plan9" }));
    let deny = |path| {
        world
            .sandbox()
            .inject(Fault::new(Effect::AnswerBefore(Answer::status(403))).matching(path));
    };
    deny("/flavors");
    deny("/images");
    assert_eq!(foreseen(&world, web.resource(), None, &web.config).to_string(), "");
    deny("/flavors");
    let said = foreseen(&world, web.resource(), None, &web.config);
    assert_eq!(Vec::from_iter(said.0.iter().map(|it| &it.summary)), ["Unknown image 'plan9'"]);
}
