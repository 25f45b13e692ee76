//! Each way to log in, against the sandbox's token services. Every test has credentials, so none
//! gets as far as asking a metadata server.

use ironbridge_sandbox::google::{
    ACCESS_TOKEN, IDENTITY_TOKEN, REFRESH_TOKEN, SERVICE_ACCOUNT, USER,
};
use ironbridge_sandbox::{Answer, Effect, Fault, Request};
use ironbridge_tests::{
    Cli, Engine, Pulumi, Run, Terraform, Tier, World, name_of, trials, with_only_loopback,
    write_file,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::api::origin;
use super::{ADMIN, ADMIN_CLUSTER, VALIDATION, admin, proxy, sent};

const TARGET: &str = "target@sandbox.iam.gserviceaccount.com";
const AUDIENCE: &str =
    "//iam.googleapis.com/projects/1/locations/global/workloadIdentityPools/p/providers/ci";

pub fn trials() -> Vec<Trial> {
    let mut all = Tier::Engines.assign_all(trials![
        a_token_is_text_or_a_file,
        a_key_is_text_or_a_file_however_it_was_saved,
        written_credentials_win_over_the_environment,
        each_variable_gives_a_key,
        gclouds_login_is_the_application_default,
        a_federation_file_exchanges_its_token,
        the_quota_project_and_reason_are_sent,
        nothing_is_looked_up_before_the_first_request,
        bad_credentials_are_named_and_never_shown,
        a_stack_holds_no_credential_in_clear,
        the_sandbox_command_reads_no_credential_of_the_users,
    ]);
    // These use Google's real host names, so a slip in the proxy's set-up must find no way out.
    all.extend([
        with_only_loopback(name_of!(any_login_can_impersonate), any_login_can_impersonate),
        with_only_loopback(name_of!(external_credentials_federate), external_credentials_federate),
        with_only_loopback(name_of!(a_token_reaches_only_the_api), a_token_reaches_only_the_api),
    ]);
    all
}

/// A world with no login. Should a metadata server be asked all the same, it is the sandbox.
fn world() -> World {
    let mut world = super::world();
    world.variables.remove("GOOGLE_OAUTH_ACCESS_TOKEN");
    world.variables.insert("GCE_METADATA_HOST".into(), origin(&world).replace("http://", ""));
    world
}

fn file(world: &World, contents: impl AsRef<[u8]>) -> String {
    let path = world.new_folder("keys").join("key file.json");
    write_file(&path, contents);
    path.display().to_string()
}

fn key(world: &World) -> String {
    format!("{:#}\n", world.sandbox().google().key_file())
}

fn user_login(world: &World, refresh_token: &str) -> Json {
    json!({
        "type": "authorized_user", "client_id": "gcloud", "client_secret": "client-secret",
        "refresh_token": refresh_token, "token_uri": format!("{}/token", origin(world)),
    })
}

fn project(world: &World, settings: Json) -> Terraform<'_> {
    let project = Terraform::new(world, Cli::Terraform);
    project.declare(&[admin().with(json!({ "deletion_policy": "UNENROLL" }))]);
    let provider = json!({ "provider": { "google": settings } });
    write_file(&project.folder.join("provider.tf.json"), provider.to_string());
    project
}

fn apply_with_log(world: &World, settings: Json) -> Run {
    let project = project(world, settings);
    let mut apply = project.apply_command();
    apply.env("TF_LOG_PROVIDER", "trace");
    Run::of(apply)
}

/// Creates a cluster, and returns the request that did it.
fn create(world: &World, settings: Json) -> Request {
    apply_with_log(world, settings).succeeded().says("POST http").never_says("ya29.");
    super::Api::of(world).write("DELETE", &format!("{ADMIN}:unenroll"), &Json::Null);
    sent(world, "POST").pop().expect("it was created")
}

fn creator(world: &World, settings: Json) -> String {
    create(world, settings).params["principal"].clone()
}

fn a_token_is_text_or_a_file() {
    let world = world();
    write_file(&world.home().join("token"), format!("{ACCESS_TOKEN}\r\n"));
    for token in [ACCESS_TOKEN, "~/token"] {
        assert_eq!(creator(&world, json!({ "access_token": token })), USER);
    }
}

fn a_key_is_text_or_a_file_however_it_was_saved() {
    let world = world();
    let from_windows = format!("\u{feff}{}", key(&world).replace('\n', "\r\n"));
    let utf_16: Vec<_> = from_windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for given in [key(&world), file(&world, &from_windows), file(&world, utf_16), from_windows] {
        assert_eq!(creator(&world, json!({ "credentials": given })), SERVICE_ACCOUNT);
    }
}

fn written_credentials_win_over_the_environment() {
    let mut world = world();
    world.variables.insert("GOOGLE_OAUTH_ACCESS_TOKEN".into(), ACCESS_TOKEN.into());
    world.variables.insert("GOOGLE_CREDENTIALS".into(), key(&world));
    assert_eq!(creator(&world, json!({})), USER);
    assert_eq!(creator(&world, json!({ "credentials": key(&world) })), SERVICE_ACCOUNT);

    let both = json!({ "credentials": key(&world), "access_token": ACCESS_TOKEN });
    apply_with_log(&world, both).failed().says("must not be set together with `credentials`");
}

fn each_variable_gives_a_key() {
    let mut world = world();
    let path = file(&world, format!("\u{feff}{}", key(&world)));
    // From the weakest to the strongest, so each must win over broken ones.
    for name in [
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GCLOUD_KEYFILE_JSON",
        "GOOGLE_CLOUD_KEYFILE_JSON",
        "GOOGLE_CREDENTIALS",
    ] {
        world.variables.insert(name.into(), path.clone());
        assert_eq!(creator(&world, json!({})), SERVICE_ACCOUNT, "{name}");
        world.variables.insert(name.into(), "broken".into());
    }
}

fn gclouds_login_is_the_application_default() {
    let world = world();
    let mut login = user_login(&world, REFRESH_TOKEN);
    login["quota_project_id"] = "of-the-login".into();
    let path = world.home().join(".config/gcloud/application_default_credentials.json");
    write_file(&path, login.to_string());

    let request = create(&world, json!({}));
    assert_eq!(request.params["principal"], USER);
    assert_eq!(request.params["x-goog-user-project"], "of-the-login");
    // Terraform starts the provider once to plan and once to apply.
    assert_eq!(sent(&world, "POST").iter().filter(|it| it.path == "/token").count(), 2);
}

fn a_federation_file_exchanges_its_token() {
    let world = world();
    let federation = json!({
        "type": "external_account", "audience": AUDIENCE,
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": format!("{}/v1/token", origin(&world)),
        "credential_source": { "file": file(&world, IDENTITY_TOKEN) },
    });
    let creator = creator(&world, json!({ "credentials": federation.to_string() }));
    assert_eq!(creator, format!("principal:{AUDIENCE}"));
}

fn the_quota_project_and_reason_are_sent() {
    let mut world = world();
    world.variables.insert("GOOGLE_OAUTH_ACCESS_TOKEN".into(), ACCESS_TOKEN.into());
    for (settings, expected) in [
        (json!({ "billing_project": "payer" }), None),
        (json!({ "user_project_override": true }), Some("sandbox")),
        (json!({ "user_project_override": true, "billing_project": "payer" }), Some("payer")),
    ] {
        let request = create(&world, settings);
        assert_eq!(request.params.get("x-goog-user-project").map(String::as_str), expected);
    }
    let request = create(&world, json!({ "request_reason": "ticket 42" }));
    assert_eq!(request.params["x-goog-request-reason"], "ticket 42");
}

fn any_login_can_impersonate() {
    let mut world = world();
    let hosts = proxy::install(&mut world);
    for (mut settings, first) in [
        (json!({ "access_token": ACCESS_TOKEN }), USER),
        (json!({ "credentials": key(&world) }), SERVICE_ACCOUNT),
    ] {
        settings["impersonate_service_account"] = TARGET.into();
        settings["impersonate_service_account_delegates"] = json!(["middle@example.com"]);
        settings["scopes"] = json!(["https://www.googleapis.com/auth/example"]);
        assert_eq!(creator(&world, settings), TARGET);

        let exchange =
            sent(&world, "POST").into_iter().rfind(|it| it.path.contains(TARGET)).unwrap();
        assert_eq!(exchange.params["principal"], first);
        assert!(exchange.params["delegates"].contains("serviceAccounts/middle@example.com"));
        assert!(exchange.params["scope"].contains("auth/example"));
    }
    assert_eq!(hosts()[..2], ["iamcredentials.googleapis.com", "gkeonprem.googleapis.com"]);
}

fn external_credentials_federate() {
    let mut world = world();
    let hosts = proxy::install(&mut world);
    let external = json!({ "audience": AUDIENCE, "identity_token": IDENTITY_TOKEN, "service_account_email": TARGET });
    let settings =
        json!({ "external_credentials": external, "universe_domain": "sovereign.example" });
    assert_eq!(creator(&world, settings), TARGET);
    let services = ["sts", "iamcredentials", "gkeonprem"];
    let login_and_work = services.map(|service| format!("{service}.sovereign.example"));
    assert_eq!(hosts(), [login_and_work.clone(), login_and_work].concat(), "to plan and to apply");
}

/// Upstream also asks a metadata server for a project, and Google for the user's address.
fn a_token_reaches_only_the_api() {
    let mut world = world();
    let hosts = proxy::install(&mut world);
    create(&world, json!({ "access_token": ACCESS_TOKEN }));
    assert_eq!(hosts(), ["gkeonprem.googleapis.com"]);
    let requests = world.sandbox().requests();
    assert!(requests.iter().all(|it| it.path.starts_with("/v1/projects/sandbox/")), "{requests:?}");
}

fn nothing_is_looked_up_before_the_first_request() {
    let world = world();
    let login = user_login(&world, REFRESH_TOKEN).to_string();
    for credentials in ["/no/such/key.json", &login] {
        let project = project(&world, json!({ "credentials": credentials }));
        // Google is asked to validate only what is known.
        let config =
            json!({ "name": "a", "location": "us-west1", "description": "${timestamp()}" });
        project.write_json(&json!({ "resource": { ADMIN_CLUSTER: { "admin": config } } }));
        project.plan().expect(&[(&admin().address(), "create")]);
    }
    // A plan does not need credentials that work.
    project(&world, json!({ "credentials": "/no/such/key.json" })).plan();
    assert_eq!(world.sandbox().requests(), []);
}

fn bad_credentials_are_named_and_never_shown() {
    let mut world = world();
    let key = key(&world);
    let secret = &key[key.find("\\n").unwrap() + 42..][..20];
    let echo = |text: &str| {
        let body =
            json!({ "error": { "status": "UNAUTHENTICATED", "message": format!("Bad {text}") } });
        Effect::AnswerBefore(Answer::status(401).body(&body.to_string()))
    };
    world.sandbox().inject(Fault::new(echo("revoked-token")).matching("/token"));
    for (given, reason) in [
        (key[..key.len() - 9].to_owned(), "not valid JSON"),
        (key[1..].to_owned(), "neither JSON nor the path of a file"),
        (key.replace("service_account", "robot"), "\"type\" is missing or unknown"),
        (key.replace("-----BEGIN", "BEGIN"), "private key"),
        (file(&world, ""), "is empty"),
        (user_login(&world, "revoked-token").to_string(), "Cannot log in to Google"),
    ] {
        world.variables.insert("GOOGLE_CREDENTIALS".into(), given);
        let run = apply_with_log(&world, json!({})).failed();
        run.says(reason).never_says(secret).never_says("revoked-token");
    }
    world.variables.insert("GOOGLE_OAUTH_ACCESS_TOKEN".into(), "expired-token".into());
    apply_with_log(&world, json!({})).failed().says("invalid authentication credentials");
    world.sandbox().inject(Fault::new(echo("expired-token")).except(VALIDATION));
    apply_with_log(&world, json!({})).failed().says("Bad [secret]").never_says("expired-token");
}

fn a_stack_holds_no_credential_in_clear() {
    let world = world();
    let cluster = |name: &str| {
        json!({
            "type": admin().resource().name.pulumi[0],
            "properties": { "location": "us-west1" },
            "options": { "provider": format!("${{{name}}}") },
        })
    };
    let provider =
        |settings: Json| json!({ "type": "pulumi:providers:gcp", "properties": settings });
    let project = Pulumi::new(&world);
    project.write(&json!({ "resources": {
        "byToken": provider(json!({ "accessToken": ACCESS_TOKEN })),
        "byKey": provider(json!({ "credentials": key(&world) })),
        "one": cluster("byToken"),
        "two": cluster("byKey"),
    } }));
    project
        .deploy(&["up", "--yes", "--diff"])
        .run
        .never_says(ACCESS_TOKEN)
        .never_says("PRIVATE KEY");
    let stack = project.export().to_string();
    assert!(!stack.contains(ACCESS_TOKEN) && !stack.contains("PRIVATE KEY"), "{stack}");
    assert_eq!(world.sandbox().google().objects().len(), 2);
}

fn the_sandbox_command_reads_no_credential_of_the_users() {
    let mut world = world();
    let login = user_login(&world, REFRESH_TOKEN).to_string();
    world.variables.insert("GOOGLE_CREDENTIALS".into(), login.clone());
    let settings =
        json!({ "credentials": login, "impersonate_service_account": TARGET, "project": "mine" });
    let mut project = project(&world, settings);
    project.under_sandbox = true;
    project.apply().says("projects/mine/");
    // This world's sandbox stands for the user's real cloud.
    assert_eq!(world.sandbox().requests(), []);
}
