//! What the harness cannot see of users, tokens and ACLs: logins, hidden objects and lost replies.

use ironbridge_core::{Action, Instance, Outcome, ResourceType};
use ironbridge_sandbox::{Answer, Effect, Fault};
use ironbridge_tests::{
    Cli, Direct, Terraform, World, block_on, items, name_of, trials, with_peer,
};
use libtest_mimic::Trial;
use reqwest::Method;
use serde_json::{Value as Json, json};

use super::{Api, cloud, world};

const ACL: &str = "proxmox_acl";
const GROUP: &str = "proxmox_virtual_environment_group";
const MEMBERSHIP: &str = "proxmox_pool_membership";
const POOL: &str = "proxmox_virtual_environment_pool";
const ROLE: &str = "proxmox_virtual_environment_role";
const TOKEN: &str = "proxmox_user_token";
const USER: &str = "proxmox_virtual_environment_user";

pub fn trials() -> Vec<Trial> {
    let mut all = trials![
        a_lost_reply_makes_one_object_and_adopts_none,
        a_token_whose_reply_is_lost_still_logs_in,
        a_token_left_without_its_secret_is_issued_again,
        a_token_goes_with_its_user,
        a_hidden_acl_is_not_taken_for_gone,
        a_failed_acl_block_leaves_the_user_in_state,
        acl_blocks_own_all_entries_only_if_there_are_any,
        only_a_login_by_password_changes_one,
        what_proxmox_respells_is_no_change,
        a_member_that_does_not_exist_is_refused,
        many_users_and_tokens_refresh_from_lists,
    ];
    let name = name_of!(each_provider_takes_over_from_the_other);
    all.push(with_peer(name, cloud(), each_provider_takes_over_from_the_other));
    all
}

pub fn by_password(mut world: World, username: &str, password: &str) -> World {
    world.variables.remove("PROXMOX_VE_API_TOKEN");
    world.variables.insert("PROXMOX_VE_USERNAME".into(), username.into());
    world.variables.insert("PROXMOX_VE_PASSWORD".into(), password.into());
    world
}

fn resource(name: &str) -> &'static ResourceType {
    cloud().resource(name).unwrap()
}

fn create(direct: &Direct, name: &str, config: &Json) -> Instance {
    direct.apply(resource(name), None, &config.clone().into()).unwrap().1
}

/// A create or an update that may fail.
fn attempt(direct: &Direct, name: &str, prior: Option<&Instance>, config: &Json) -> Outcome {
    let planned = direct.plan(resource(name), prior, &config.clone().into()).unwrap().planned;
    match prior {
        Some(prior) => block_on(direct.provider.update(resource(name), prior, &planned, None)),
        None => block_on(direct.provider.create(resource(name), &planned, None)),
    }
}

#[track_caller]
fn expect_error(outcome: &Outcome, words: &str) {
    assert!(outcome.diagnostics.to_string().contains(words), "{}", outcome.diagnostics);
}

fn next_action(direct: &Direct, name: &str, state: &Instance, config: &Json) -> Action {
    let read = direct.refresh(resource(name), state).unwrap();
    direct.plan(resource(name), read.as_ref(), &config.clone().into()).unwrap().action
}

/// A cluster with the user `ada@pve` and the pool `lab`.
fn stage() -> (World, Direct, Api) {
    let world = world();
    let (direct, api) = (Direct::new(&world), Api::of(&world));
    api.post("access/users", &[("userid", "ada@pve")]);
    api.post("pools", &[("poolid", "lab")]);
    (world, direct, api)
}

fn ada_token() -> Json {
    json!({ "user_id": "ada@pve", "token_name": "ci" })
}

/// The provider, logged in with a token's `value`.
fn as_token(world: &World, token: &Instance) -> Direct {
    let mut variables = world.variables.clone();
    variables.insert("PROXMOX_VE_API_TOKEN".into(), token.value["value"].as_str().unwrap().into());
    Direct::new(&World::reaching(cloud(), variables))
}

fn logs_in(direct: &Direct) -> bool {
    direct.import(resource(ROLE), "PVEAuditor").is_ok()
}

fn faults_on(method: &str) -> [Fault; 4] {
    let after = |status| Effect::AnswerAfter(Answer::status(status));
    [Effect::LoseReply, Effect::DropRequest, after(503), after(429)]
        .map(|effect| Fault::new(effect).method(method))
}

fn a_lost_reply_makes_one_object_and_adopts_none() {
    let objects = [
        (USER, "POST", json!({ "user_id": "bob@pve", "password": "a secret", "comment": " x " })),
        (GROUP, "POST", json!({ "group_id": "ops" })),
        (ROLE, "POST", json!({ "role_id": "Look", "privileges": ["VM.Audit"] })),
        (POOL, "POST", json!({ "pool_id": "lab/web" })),
        (TOKEN, "POST", ada_token()),
        (MEMBERSHIP, "PUT", json!({ "pool_id": "lab", "vm_id": 100 })),
        (ACL, "PUT", json!({ "path": "/", "user_id": "ada@pve", "role_id": "PVEAuditor" })),
    ];
    for (name, method, config) in objects {
        for fault in faults_on(method) {
            let (world, direct, _) = stage();
            world.sandbox().inject(fault.clone());
            let state = create(&direct, name, &config);

            world.sandbox().inject(fault);
            let second = attempt(&Direct::new(&world), name, None, &config);
            assert!(second.instance.is_none(), "{name} adopted another's object");
            assert_eq!(second.diagnostics.0[0].import_id.as_deref(), Some(state.id()));
            assert_eq!(next_action(&direct, name, &state, &config), Action::NoChange);
        }
    }
}

fn a_token_whose_reply_is_lost_still_logs_in() {
    for fault in faults_on("POST") {
        let (world, direct, api) = stage();
        world.sandbox().inject(fault.times(2));
        let token = create(&direct, TOKEN, &ada_token());
        assert_eq!(items(&api.get("access/users/ada@pve/token")).len(), 1);
        assert!(logs_in(&as_token(&world, &token)));
        direct.delete(resource(TOKEN), &token).unwrap();
        assert!(!logs_in(&as_token(&world, &token)));
    }
}

fn a_token_left_without_its_secret_is_issued_again() {
    let (world, direct, _) = stage();
    world.sandbox().inject(Fault::new(Effect::LoseReply).method("POST"));
    world.sandbox().inject(Fault::new(Effect::AnswerBefore(Answer::status(403))).method("DELETE"));
    let failed = attempt(&direct, TOKEN, None, &ada_token());
    expect_error(&failed, "403");
    let left = failed.instance.expect("the token is in state");

    let (_, token) = direct.apply(resource(TOKEN), Some(&left), &ada_token().into()).unwrap();
    assert!(logs_in(&as_token(&world, &token)));
}

fn a_token_goes_with_its_user() {
    let (_world, direct, api) = stage();
    let token = create(&direct, TOKEN, &ada_token());
    api.send(Method::DELETE, "access/users/ada@pve", &[]);
    assert_eq!(direct.refresh(resource(TOKEN), &token).unwrap(), None);
    direct.delete(resource(TOKEN), &token).unwrap();
    expect_error(&attempt(&direct, TOKEN, None, &ada_token()), "There is no such user");
}

fn a_hidden_acl_is_not_taken_for_gone() {
    let (world, direct, _) = stage();
    let config =
        json!({ "user_id": "ada@pve", "token_name": "ci", "privileges_separation": false });
    let ada = as_token(&world, &create(&direct, TOKEN, &config));
    let grant = |path, role| {
        create(&direct, ACL, &json!({ "path": path, "user_id": "ada@pve", "role_id": role }))
    };
    let (hidden, shown) = (grant("/storage", "PVEDatastoreUser"), grant("/vms/100", "PVEVMUser"));
    grant("/vms/100", "PVEVMAdmin");
    let refusal = ada.refresh(resource(ACL), &hidden).unwrap_err().to_string();
    assert!(refusal.contains("hides the ACLs on /storage"), "{refusal}");

    assert!(ada.refresh(resource(ACL), &shown).unwrap().is_some());
    direct.delete(resource(ACL), &shown).unwrap();
    assert_eq!(ada.refresh(resource(ACL), &shown).unwrap(), None);
}

fn bob_with(roles: &[&str]) -> Json {
    let blocks = roles.iter().map(|role| json!({ "path": "/vms", "role_id": role }));
    json!({ "user_id": "bob@pve", "acl": blocks.collect::<Json>() })
}

fn roles(api: &Api) -> Vec<String> {
    let acl = api.get("access/acl");
    let entries = items(&acl).iter().filter(|entry| entry["ugid"] == "bob@pve");
    entries.map(|entry| entry["roleid"].as_str().unwrap().to_owned()).collect()
}

fn a_failed_acl_block_leaves_the_user_in_state() {
    let (_world, direct, api) = stage();
    let wrong = bob_with(&["PVEAuditor", "Unheard"]);
    let failed = attempt(&direct, USER, None, &wrong);
    expect_error(&failed, "role 'Unheard' does not exist");
    let bare = attempt(&direct, USER, failed.instance.as_ref(), &bob_with(&[])).instance;
    assert_eq!(roles(&api), [""; 0]);

    // What a failed update granted is in state too, and so can be taken back.
    let failed = attempt(&direct, USER, bare.as_ref(), &wrong);
    assert_eq!(roles(&api), ["PVEAuditor"]);
    direct.apply(resource(USER), failed.instance.as_ref(), &bob_with(&[]).into()).unwrap();
    assert_eq!(roles(&api), [""; 0]);
}

fn acl_blocks_own_all_entries_only_if_there_are_any() {
    for (blocks, expected) in [(&[][..], "PVEVMUser"), (&["PVEAuditor"][..], "PVEAuditor")] {
        let (_world, direct, api) = stage();
        let state = create(&direct, USER, &bob_with(blocks));
        create(&direct, ACL, &json!({ "path": "/", "user_id": "bob@pve", "role_id": "PVEVMUser" }));
        let read = direct.refresh(resource(USER), &state).unwrap();
        direct.apply(resource(USER), read.as_ref(), &bob_with(blocks).into()).unwrap();
        assert_eq!(roles(&api), [expected]);
    }
}

fn only_a_login_by_password_changes_one() {
    let (world, direct, _) = stage();
    let bob = |password| json!({ "user_id": "bob@pve", "password": password });
    let log_in = |user, password| {
        Direct::new(&by_password(World::reaching(cloud(), world.variables.clone()), user, password))
    };
    let state = create(&direct, USER, &bob("first secret"));
    let refused = direct.plan(resource(USER), Some(&state), &bob("second secret").into());
    assert!(
        refused.unwrap_err().to_string().contains("does not let an API token change a password")
    );

    let acl = json!([{ "path": "/access", "role_id": "PVEUserAdmin", "propagate": true }]);
    create(
        &direct,
        USER,
        &json!({ "user_id": "admin@pve", "password": "admin secret", "acl": acl }),
    );
    let admin = log_in("admin@pve", "admin secret");
    admin.apply(resource(USER), Some(&state), &bob("second secret").into()).unwrap();
    assert!(logs_in(&log_in("bob@pve", "second secret")));
    assert!(!logs_in(&log_in("bob@pve", "first secret")));
}

fn what_proxmox_respells_is_no_change() {
    let (_world, direct, api) = stage();
    let (date, acl) =
        ("2090-01-31T20:00:00+02:00", json!([{ "path": "vms/", "role_id": "NoAccess" }]));
    let user =
        json!({ "user_id": "bob@pve", "expiration_date": date, "comment": " a ", "acl": acl });
    let objects = [
        (USER, user),
        (
            TOKEN,
            json!({ "user_id": "bob@pve", "token_name": "ci", "expiration_date": date, "comment": "" }),
        ),
        (ACL, json!({ "path": "/vms/", "user_id": "ada@pve", "role_id": "PVEAuditor" })),
        (ACL, json!({ "path": "/", "user_id": "root@pam", "role_id": "PVEAuditor" })),
    ];
    for (name, config) in objects {
        let state = create(&direct, name, &config);
        // As Proxmox marks a user who has set up a second factor.
        api.send(Method::PUT, "access/users/bob@pve", &[("keys", "x")]);
        assert_eq!(next_action(&direct, name, &state, &config), Action::NoChange, "{config}");
    }
    assert_eq!(api.get("access/users/bob@pve")["expire"], 3_789_568_800_u64);
}

fn a_member_that_does_not_exist_is_refused() {
    let (_world, direct, _) = stage();
    // The second try would find a leftover of the first.
    for _ in 0..2 {
        let config = json!({ "pool_id": "lab", "storage_id": "typo" });
        let outcome = attempt(&direct, MEMBERSHIP, None, &config);
        expect_error(&outcome, "The cluster has no storage typo");
        assert_eq!(outcome.instance, None);
    }
}

fn many_users_and_tokens_refresh_from_lists() {
    let (world, direct, _) = stage();
    let mut states = Vec::new();
    for id in (0..20).map(|number| format!("user{number}@pve")) {
        let objects = [
            (USER, json!({ "user_id": id, "comment": "listed" })),
            (TOKEN, json!({ "user_id": id, "token_name": "ci", "comment": "listed" })),
            (ACL, json!({ "user_id": id, "path": "/", "role_id": "PVEAuditor" })),
        ];
        states.extend(objects.map(|(name, config)| (name, create(&direct, name, &config))));
    }
    let (before, later) = (world.sandbox().requests().len(), Direct::new(&world));
    for (name, state) in &states {
        assert_eq!(later.refresh(resource(name), state).unwrap().as_ref(), Some(state));
    }
    assert_eq!(world.sandbox().requests().len() - before, 3 * (3 + 1));
}

fn each_provider_takes_over_from_the_other() {
    let [ours, theirs] = [false, true].map(|peer_goes_first| {
        let world = world();
        let (project, api) = (Terraform::new(&world, Cli::Terraform), Api::of(&world));
        let switch =
            |to_peer| if to_peer { project.switch_to_peer() } else { project.switch_to_ours() };
        let holdings = || {
            ["access/users?full=1", "access/groups", "access/roles", "access/acl", "pools"].map(
                |list| {
                    let mut entries =
                        Vec::from_iter(items(&api.get(list)).iter().map(Json::to_string));
                    entries.sort();
                    entries
                },
            )
        };
        let at_first = holdings();
        project.write(include_str!("access.tf"));
        switch(peer_goes_first);
        project.apply();
        let (made, token) = ((holdings(), api.get("pools?poolid=lab")), project.output("token"));
        assert!(token.as_str().unwrap().starts_with("ada@pve!ci="));
        switch(!peer_goes_first);
        project.expect_no_changes();
        project.apply();
        assert_eq!(project.output("token"), token);
        project.destroy();
        assert_eq!(holdings(), at_first);
        made
    });
    assert_eq!(ours, theirs);
}
