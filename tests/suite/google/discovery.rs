//! Holds our requests and the sandbox's replies to Google's own description of the API.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use flate2::read::GzDecoder;
use ironbridge_core::NameFilter;
use ironbridge_sandbox::google::{Exchange, Failure};
use ironbridge_tests::harness::{BackEnd, check_in_process};
use ironbridge_tests::sampling::is_exhaustive;
use ironbridge_tests::{
    Cli, Declaration, Direct, Engine, Terraform, Tier, World, block_on, items, name_of,
    with_reference,
};
use libtest_mimic::Trial;
use serde_json::{Value as Json, json};

use super::peer::every_type;
use super::{ADMIN, Api, LOCATION, admin, cloud, object, scale, world};
use crate::warnings::foreseen;

pub fn trials() -> Vec<Trial> {
    vec![
        Tier::Engines.assign(with_reference(
            name_of!(every_request_and_reply_fits),
            every_request_and_reply_fits,
        )),
        with_reference(name_of!(the_sandbox_has_the_same_fields), the_sandbox_has_the_same_fields),
    ]
}

static EXCHANGES: Mutex<Vec<Exchange>> = Mutex::new(Vec::new());

fn observed_world() -> World {
    let world = world();
    world.sandbox().google().observe(|exchange| EXCHANGES.lock().unwrap().push(exchange));
    world
}

fn every_request_and_reply_fits(reference: PathBuf) {
    let world = observed_world();
    let project = Terraform::new(&world, Cli::Terraform);
    for note in ["created", "updated"] {
        let unenrolled = |each: &Declaration| match each.address().contains("admin_cluster") {
            true => each.with(json!({ "deletion_policy": "UNENROLL" })),
            false => each.clone(),
        };
        project.converge(&Vec::from_iter(every_type(note).iter().map(unenrolled)));
    }
    let provider = Direct::new(&world).provider;
    let list = |resource| block_on(provider.list(resource, &NameFilter::new([""; 0]))).unwrap();
    let found = cloud().resources.iter().flat_map(|resource| list(resource).found);
    assert_eq!(found.count(), every_type("").len());
    project.destroy();
    if is_exhaustive() {
        for case in crate::cases::google::cases() {
            let observed = BackEnd { name: "observed", start: |_| observed_world() };
            check_in_process(cloud(), case.on(observed)).unwrap();
        }
    }
    scale::create_and_refresh_node_pools(&observed_world(), 12);
    let world = observed_world();
    let failure = Failure { message: "no".into(), finding: Some("no".into()), leaves_object: true };
    world.sandbox().google().fail_next_operation(failure);
    Direct::new(&world).apply(admin().resource(), None, &admin().config).unwrap_err();
    let world = observed_world();
    let failure = Failure { finding: Some("no".into()), ..Failure::default() };
    world.sandbox().google().fail_validations_of(ADMIN, failure);
    assert_eq!(foreseen(&world, admin().resource(), None, &admin().config).0.len(), 1);

    let discovery = Discovery::read(&reference);
    let exchanges = EXCHANGES.lock().unwrap();
    let used: BTreeSet<_> = exchanges.iter().map(|exchange| discovery.check(exchange)).collect();
    // Create, get, list, patch and delete or unenroll for six types, and an operation's get.
    assert!(used.len() > 6 * 5, "only {used:#?} were used");
}

/// Whatever the document lets a client write comes back, and whatever it requires is required.
fn the_sandbox_has_the_same_fields(reference: PathBuf) {
    let (discovery, world) = (Discovery::read(&reference), world());
    let api = Api::of(&world);
    for (message, collection) in [
        ("BareMetalAdminCluster", "bareMetalAdminClusters"),
        ("BareMetalCluster", "bareMetalClusters"),
        ("BareMetalNodePool", "bareMetalClusters/full/bareMetalNodePools"),
        ("VmwareAdminCluster", "vmwareAdminClusters"),
        ("VmwareCluster", "vmwareClusters"),
        ("VmwareNodePool", "vmwareClusters/full/vmwareNodePools"),
    ] {
        let mut fields = Vec::new();
        let full = discovery.sample(&json!({ "$ref": message }), "", &mut fields);
        let name = format!("{LOCATION}/{collection}/full");
        api.create(&name, &full);
        let held = object(&world, &name);

        let kind = collection.rsplit('/').next().unwrap().trim_end_matches('s');
        for (number, (pointer, is_required)) in fields.into_iter().enumerate() {
            let sent = full.pointer(&pointer).unwrap();
            let is_leaf = !sent.is_object() && !sent[0].is_object();
            assert!(!is_leaf || held.pointer(&pointer) == Some(sent), "{message}{pointer}");

            let mut lacking = full.clone();
            lacking.pointer_mut(&pointer).unwrap().take();
            let path = format!("{LOCATION}/{collection}?{kind}Id=n{number}");
            let (status, reply) = api.send("POST", &path, &lacking);
            assert_eq!(status, if is_required { 400 } else { 200 }, "{message}{pointer}: {reply}");
        }
    }
}

struct Discovery(Json);

impl Discovery {
    fn read(reference: &Path) -> Self {
        let file = File::open(reference.join("data/gkeonprem-discovery.json.gz")).unwrap();
        Self(serde_json::from_reader(std::io::BufReader::new(GzDecoder::new(file))).unwrap())
    }

    /// Returns the id of the method that was called.
    fn check(&self, exchange: &Exchange) -> &str {
        let method = find_method(&self.0, exchange);
        let method = method.unwrap_or_else(|| panic!("no method fits {exchange:?}"));
        let url = reqwest::Url::parse(&format!("http://localhost/?{}", exchange.query)).unwrap();
        for (name, value) in url.query_pairs() {
            let parameter = &method["parameters"][&*name];
            assert_eq!(parameter["location"], "query", "{name} in {exchange:?}");
            let choices = items(&parameter["enum"]);
            assert!(choices.is_empty() || choices.contains(&json!(value)), "{exchange:?}");
            for path in value.split(',').filter(|_| name == "updateMask") {
                let field = &self.resolved(&method["request"])["properties"][path];
                assert!(field.is_object() && field["readOnly"] != true, "{path} in {exchange:?}");
            }
        }
        assert_eq!(exchange.body.is_null(), method["request"].is_null(), "{exchange:?}");
        if !exchange.body.is_null() {
            self.fit(&method["request"], &exchange.body, "request");
        }
        if exchange.status == 200 {
            self.fit(&method["response"], &exchange.reply, "reply");
        }
        method["id"].as_str().unwrap()
    }

    fn fit(&self, schema: &Json, value: &Json, path: &str) {
        let schema = self.resolved(schema);
        let fits = match (schema["type"].as_str().unwrap(), value) {
            ("any", _) | ("boolean", Json::Bool(_)) => true,
            ("integer", Json::Number(number)) => number.as_i64().is_some_and(|it| it < 1 << 31),
            // The JSON mapping takes a 64-bit integer as a number too, but never gives one.
            ("string", Json::Number(_)) => {
                schema["format"] == "int64" && path.starts_with("request")
            }
            ("string", Json::String(_)) => {
                schema["enum"].is_null() || items(&schema["enum"]).contains(value)
            }
            ("array", Json::Array(all)) => {
                all.iter().for_each(|item| self.fit(&schema["items"], item, path));
                true
            }
            ("object", Json::Object(fields)) => {
                // An `Any` names its own message.
                let named = value["@type"].as_str().and_then(|url| url.rsplit('.').next());
                let schema = named.and_then(|it| self.0["schemas"].get(it)).unwrap_or(schema);
                for (name, field) in fields.iter().filter(|(name, _)| *name != "@type") {
                    let of = schema["properties"].get(name).or(schema.get("additionalProperties"));
                    let path = format!("{path}.{name}");
                    self.fit(of.unwrap_or_else(|| panic!("{path} is unknown")), field, &path);
                }
                true
            }
            _ => false,
        };
        assert!(fits, "{path} is {value}, which does not fit {schema}");
    }

    /// A value with every writable field. `fields` gets each one's pointer and whether it is required.
    fn sample(&self, schema: &Json, pointer: &str, fields: &mut Vec<(String, bool)>) -> Json {
        let schema = self.resolved(schema);
        let is_writable = |(name, field): &(&String, &Json)| {
            field["readOnly"] != true && !["name", "etag"].contains(&name.as_str())
        };
        match (schema["type"].as_str().unwrap(), schema["properties"].as_object()) {
            (_, Some(properties)) => {
                let sample = |(name, field): (&String, &Json)| {
                    let pointer = format!("{pointer}/{name}");
                    fields.push((pointer.clone(), field["x-required"] == true));
                    (name.clone(), self.sample(field, &pointer, fields))
                };
                properties.iter().filter(is_writable).map(sample).collect()
            }
            ("array", _) => json!([self.sample(&schema["items"], &format!("{pointer}/0"), fields)]),
            ("object", _) => json!({ "key": "value" }),
            ("boolean", _) => json!(true),
            ("integer", _) => json!(7),
            _ => items(&schema["enum"]).last().cloned().unwrap_or(json!("7")),
        }
    }

    fn resolved<'a>(&'a self, schema: &'a Json) -> &'a Json {
        schema["$ref"].as_str().map_or(schema, |name| &self.0["schemas"][name])
    }
}

fn find_method<'a>(resource: &'a Json, exchange: &Exchange) -> Option<&'a Json> {
    let values = |key: &str| resource[key].as_object().into_iter().flat_map(|all| all.values());
    let fits = |method: &&Json| {
        let [pattern, path] = [method["flatPath"].as_str().unwrap(), &exchange.path[1..]]
            .map(|path| path.replace(':', "/:").split('/').map(str::to_owned).collect::<Vec<_>>());
        method["httpMethod"] == exchange.method
            && pattern.len() == path.len()
            && pattern
                .iter()
                .zip(&path)
                .all(|(wanted, part)| wanted.starts_with('{') || wanted == part)
    };
    let nested = || values("resources").find_map(|nested| find_method(nested, exchange));
    values("methods").find(fits).or_else(nested)
}
