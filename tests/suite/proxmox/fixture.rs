//! A sandbox with the provider in this process, logged in as the test chooses.

use ironbridge_core::{Diagnostics, Instance, Outcome, ResourceType, Value};
use ironbridge_sandbox::Options;
use ironbridge_sandbox::proxmox::{PASSWORD, USERNAME, Version};
use ironbridge_tests::{Direct, Served, World, block_on};
use reqwest::Method;
use serde_json::{Value as Json, json};

pub use super::containers::CONTAINER;
use super::{Api, cloud};

pub const VM: &str = "proxmox_virtual_environment_vm";

pub struct Fixture {
    pub world: World,
    pub api: Api,
}

/// The provider with one login, for one resource type.
pub struct Session<'a> {
    fixture: &'a Fixture,
    /// The variables that hold the credentials.
    credentials: Vec<(&'static str, String)>,
    resource: &'static ResourceType,
}

/// `base` with other values for some attributes. Null unsets one.
pub fn merge(base: &Json, changes: Json) -> Json {
    let mut merged = base.clone();
    merged.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    merged
}

impl Fixture {
    pub fn new() -> Self {
        Self::with_options(Options::default())
    }

    pub fn with_version(proxmox_version: Version) -> Self {
        Self::with_options(Options { proxmox_version, ..Options::default() })
    }

    pub fn with_options(options: Options) -> Self {
        let world = World::with_sandbox(cloud(), options);
        Self { api: Api::of(&world), world }
    }

    /// Uses the sandbox's least-privilege token.
    pub fn log_in(&self, type_name: &str) -> Session<'_> {
        self.log_in_with_token(type_name, &self.world.variables["PROXMOX_VE_API_TOKEN"])
    }

    pub fn log_in_with_token(&self, type_name: &str, token: &str) -> Session<'_> {
        self.log_in_with(type_name, &[("PROXMOX_VE_API_TOKEN", token)])
    }

    pub fn log_in_as_root(&self, type_name: &str) -> Session<'_> {
        let credentials = [("PROXMOX_VE_USERNAME", USERNAME), ("PROXMOX_VE_PASSWORD", PASSWORD)];
        self.log_in_with(type_name, &credentials)
    }

    pub fn log_in_with(
        &self,
        type_name: &str,
        credentials: &[(&'static str, &str)],
    ) -> Session<'_> {
        let Served::Resource(resource) = Served::resource(cloud(), type_name) else {
            unreachable!("{type_name} is a resource")
        };
        let credentials = credentials.iter().map(|(name, value)| (*name, (*value).to_owned()));
        Session { fixture: self, credentials: credentials.collect(), resource }
    }

    /// Creates a token that has each role on its ACL path, and nothing else.
    pub fn create_token(&self, grants: &[(&str, &str)]) -> String {
        self.api.post("access/users", &[("userid", "limited@pve")]);
        for (path, role) in grants {
            let form = [("path", *path), ("roles", role), ("users", "limited@pve")];
            self.api.send(Method::PUT, "access/acl", &form);
        }
        let issued = self.api.post("access/users/limited@pve/token/test", &[("privsep", "0")]);
        format!("limited@pve!test={}", issued["value"].as_str().unwrap())
    }

    /// The smallest configuration of a stopped guest with id 300 on `pve1`.
    pub fn create_guest_config(&self, type_name: &str) -> Json {
        let base = json!({ "node_name": "pve1", "vm_id": 300, "started": false });
        if type_name == VM {
            return base;
        }
        let download = json!({
            "node_name": "pve1", "datastore_id": "shared", "content_type": "vztmpl",
            "url": "https://images.example/debian.tar.zst", "overwrite_unmanaged": true,
        });
        let template = self.log_in("proxmox_download_file").apply(None, &download);
        let system = json!({ "template_file_id": template.id(), "type": "debian" });
        let disk = json!({ "datastore_id": "local-lvm" });
        merge(&base, json!({ "unprivileged": true, "operating_system": system, "disk": disk }))
    }

    /// Uploads an executable snippet, and returns its id.
    pub fn create_hook_script(&self) -> String {
        let config = json!({
            "node_name": "pve1", "datastore_id": "shared", "content_type": "snippets",
            "file_mode": "0755", "source_raw": { "file_name": "hook.sh", "data": "#!/bin/sh" },
        });
        self.log_in("proxmox_virtual_environment_file").apply(None, &config).id().to_owned()
    }

    /// The options of a guest on `pve1`, with pending changes shown as applied.
    pub fn get_guest_options(&self, type_name: &str, id: &str) -> Json {
        let kind = if type_name == VM { "qemu" } else { "lxc" };
        self.api.get(&format!("nodes/pve1/{kind}/{id}/config"))
    }

    /// The number of writes so far to a path that ends with `suffix`.
    pub fn count_writes(&self, suffix: &str) -> usize {
        let requests = self.world.sandbox().requests();
        requests.iter().filter(|it| it.method != "GET" && it.path.ends_with(suffix)).count()
    }
}

impl Session<'_> {
    /// Each call gets a provider of its own, as each command of an engine does.
    fn start_provider(&self) -> Direct {
        let mut variables = self.fixture.world.variables.clone();
        variables.remove("PROXMOX_VE_API_TOKEN");
        variables.extend(self.credentials.iter().map(|(name, it)| ((*name).into(), it.clone())));
        Direct::new(&World::reaching(cloud(), variables))
    }

    /// Applies without a diagnostic, refreshes, and requires an empty plan.
    #[track_caller]
    pub fn apply(&self, prior: Option<&Instance>, config: &Json) -> Instance {
        let errors = self.get_plan_errors(prior, config);
        assert_eq!(errors.0, [], "in the plan of {config}");
        let applied = self.start_provider().apply(self.resource, prior, &config.clone().into());
        let state = self.refresh(&applied.unwrap().1).expect("the object exists");
        assert!(!self.has_changes(&state, config), "{config} in {}", Json::from(&state.value));
        state
    }

    /// Creates or updates, and returns the diagnostics with the state.
    #[track_caller]
    pub fn try_apply(&self, prior: Option<&Instance>, config: &Json) -> Outcome {
        let direct = self.start_provider();
        let planned = direct.plan(self.resource, prior, &config.clone().into()).unwrap().planned;
        match prior {
            Some(prior) => block_on(direct.provider.update(self.resource, prior, &planned, None)),
            None => block_on(direct.provider.create(self.resource, &planned, None)),
        }
    }

    #[track_caller]
    pub fn has_changes(&self, state: &Instance, config: &Json) -> bool {
        let plan = self.start_provider().plan(self.resource, Some(state), &config.clone().into());
        !plan.unwrap().changes.is_empty()
    }

    /// The errors of validation, the plan and the preflight checks, as an engine collects them.
    pub fn get_plan_errors(&self, prior: Option<&Instance>, config: &Json) -> Diagnostics {
        self.get_plan_errors_of_value(prior, config.clone().into())
    }

    pub fn get_plan_errors_of_value(&self, prior: Option<&Instance>, config: Value) -> Diagnostics {
        let (provider, resource) = (self.start_provider().provider, self.resource);
        let config = resource.schema().conform(config).unwrap();
        let mut diagnostics = resource.validate(&config);
        if !diagnostics.has_errors() {
            diagnostics = match provider.plan(resource, prior, &config) {
                Ok(plan) => block_on(provider.foresee(resource, prior, &plan)),
                Err(errors) => errors,
            };
        }
        diagnostics.0.retain(|it| it.severity == ironbridge_core::Severity::Error);
        diagnostics
    }

    /// Requires that the plan has one error, at `path`, which contains `text`.
    #[track_caller]
    pub fn assert_plan_error(
        &self,
        prior: Option<&Instance>,
        config: &Json,
        path: &str,
        text: &str,
    ) {
        let errors = self.get_plan_errors(prior, config);
        let paths = Vec::from_iter(errors.0.iter().map(|error| error.path.to_string()));
        assert_eq!(paths, [path], "in the plan of {config}: {errors}");
        assert_contains(&errors, text);
    }

    #[track_caller]
    pub fn refresh(&self, state: &Instance) -> Option<Instance> {
        self.start_provider().refresh(self.resource, state).unwrap()
    }

    pub fn try_refresh(&self, state: &Instance) -> Outcome {
        block_on(self.start_provider().provider.refresh(self.resource, state))
    }

    #[track_caller]
    pub fn import(&self, id: &str) -> Instance {
        self.start_provider().import(self.resource, id).unwrap()
    }

    /// The configuration that `ironbridge import` would write.
    #[track_caller]
    pub fn generate_config(&self, state: &Instance) -> Json {
        let generated = self.start_provider().provider.describe(self.resource, state);
        assert_eq!(generated.obstacle, None);
        Json::from(&generated.config)
    }

    #[track_caller]
    pub fn delete(&self, state: &Instance) {
        self.start_provider().delete(self.resource, state).unwrap();
    }
}

#[track_caller]
pub fn assert_contains(diagnostics: &Diagnostics, text: &str) {
    assert!(diagnostics.to_string().contains(text), "expected {text:?} in: {diagnostics}");
}
