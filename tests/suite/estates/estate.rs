//! Imports what a world's cloud holds, and has the real engines judge the result.

use std::fs;
use std::path::Path;

use ironbridge_tests::{
    Cli, Pulumi, Run, Terraform, World, faults, items, lab, read_file, write_file,
};
use serde_json::{Value as Json, json};

pub struct Estate<'a> {
    world: &'a World,
    options: Vec<String>,
}

/// The outcome of an import that has passed its checks.
pub struct Imported {
    /// `ironbridge import`, or `terraform query`.
    pub run: Run,
    /// All that was generated.
    pub code: String,
    /// `TYPE.NAME` of each object, with Pulumi's token as the type under Pulumi.
    pub addresses: Vec<String>,
}

impl<'a> Estate<'a> {
    pub fn of(world: &'a World) -> Self {
        Self { world, options: Vec::new() }
    }

    /// Options for `ironbridge import`, such as `--type`.
    pub fn with_options(mut self, options: &[&str]) -> Self {
        self.options.extend(options.iter().map(|&option| option.to_owned()));
        self
    }

    /// Requires formatted code whose first plan only imports, and whose second is empty.
    #[track_caller]
    pub fn import(&self) -> Imported {
        self.import_into(&Terraform::new(self.world, Cli::Terraform))
    }

    #[track_caller]
    pub fn import_into(&self, project: &Terraform) -> Imported {
        let run = self.run(&project.folder, &[]);
        project.run(&["fmt", "-check", "-diff"]).succeeded();
        let imported = expect_imports_only(project, run);
        project.apply_plan();
        project.expect_no_changes();
        imported
    }

    /// Requires that the program which `pulumi import` generates would change nothing.
    #[track_caller]
    pub fn import_with_pulumi(&self) -> Imported {
        let project = Pulumi::new(self.world);
        project.write(&json!({}));
        let run = self.run(&project.folder, &["--pulumi"]);
        let file: Json =
            serde_json::from_str(&read_file(&project.folder.join("import.json"))).unwrap();
        let address = |it: &Json| ["type", "name"].map(|key| it[key].as_str().unwrap()).join(".");
        let addresses: Vec<_> = items(&file["resources"]).iter().map(address).collect();

        let import = ["import", "--yes", "--skip-preview", "--file=import.json", "--out=generated"];
        let imported = project.deploy(&import);
        assert_eq!(imported.operations().len(), addresses.len(), "in {}", imported.run);
        let code = read_file(&project.folder.join("generated"));
        write_file(&project.folder.join("Main.yaml"), &code);
        let preview = project.deploy(&["preview", "--diff"]);
        assert_eq!(preview.operations(), [], "in {}\n{code}", preview.run);
        Imported { run, code, addresses }
    }

    /// Requires that what `terraform query` generates for these types only imports.
    #[track_caller]
    pub fn query(&self, types: &[&str]) -> Imported {
        self.query_into(&Terraform::new(self.world, Cli::Terraform), types)
    }

    #[track_caller]
    pub fn query_into(&self, project: &Terraform, types: &[&str]) -> Imported {
        let cloud = self.world.cloud.name;
        let list =
            |name| format!("list \"{name}\" \"all\" {{\n provider = {cloud}\n limit = 1000\n}}\n");
        write_file(
            &project.folder.join("all.tfquery.hcl"),
            String::from_iter(types.iter().map(list)),
        );
        let query = ["query", "-generate-config-out=generated.tf"];
        expect_imports_only(project, self.only_reading(|| project.run(&query).succeeded()))
    }

    #[track_caller]
    fn run(&self, folder: &Path, further: &[&str]) -> Run {
        let mut command = self.world.ironbridge(&["import", self.world.cloud.name]);
        command.args(further).args(&self.options).arg("--out").arg(folder);
        self.only_reading(|| Run::of(command).succeeded())
    }

    #[track_caller]
    fn only_reading(&self, work: impl FnOnce() -> Run) -> Run {
        let before = self.requests().len();
        let run = work();
        let sent = self.requests().split_off(before);
        assert!(!sent.is_empty(), "no request was logged for {run}");
        let writes: Vec<_> = sent.iter().filter(|it| it.is_write()).map(|it| it.route()).collect();
        assert!(writes.is_empty(), "{writes:?} came from {run}");
        run
    }

    /// What the sandbox or the lab has been asked so far.
    fn requests(&self) -> Vec<faults::Request> {
        let logged = match self.world.shared_sandbox() {
            Some(sandbox) => sandbox.requests().iter().map(|request| json!(request)).collect(),
            None => lab::Api::of(self.world).requests(),
        };
        let request = |logged: &Json| {
            let [method, path] = ["method", "path"].map(|key| logged[key].as_str().unwrap());
            let action = logged["params"]["Action"].as_str();
            faults::Request {
                method: method.parse().unwrap(),
                target: action.map_or(path.to_owned(), |action| format!("{path}?Action={action}")),
                headers: Default::default(),
                body: Default::default(),
            }
        };
        logged.iter().map(request).collect()
    }
}

impl Imported {
    pub fn count(&self, type_name: &str) -> usize {
        let types = self.addresses.iter().filter_map(|address| address.rsplit_once('.'));
        types.filter(|(each, _)| *each == type_name).count()
    }

    /// Whether the code holds `text`, with any amount of space where that has some.
    pub fn mentions(&self, text: &str) -> bool {
        let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        squeezed(&self.code).contains(&squeezed(text))
    }

    #[track_caller]
    pub fn has(&self, text: &str) -> &Self {
        assert!(self.mentions(text), "expected {text:?} in\n{}", self.code);
        self
    }

    #[track_caller]
    pub fn lacks(&self, text: &str) -> &Self {
        assert!(!self.mentions(text), "did not expect {text:?} in\n{}", self.code);
        self
    }
}

/// The text of the folder's `.tf` files, in the order of their names.
pub fn code_in(folder: &Path) -> String {
    let mut files: Vec<_> = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "tf"));
    files.sort();
    files.iter().map(|file| read_file(file)).collect()
}

#[track_caller]
fn expect_imports_only(project: &Terraform, run: Run) -> Imported {
    // As the user is told to.
    let asked = run.stdout.lines().find_map(|it| it.strip_prefix("Set these secret variables: "));
    let names = asked.into_iter().flat_map(|names| names.split(", "));
    let values = String::from_iter(names.map(|name| format!("{name} = \"typed-in\"\n")));
    write_file(&project.folder.join("terraform.tfvars"), values);

    let code = code_in(&project.folder);
    let plan = project.plan();
    let mut actions = plan.actions();
    let addresses: Vec<_> = actions.keys().map(|&address| address.to_owned()).collect();
    actions.retain(|_, action| *action != "import");
    assert!(actions.is_empty(), "{actions:?} in {}\n{code}", plan.run);
    let blocks = code.lines().filter(|line| *line == "import {").count();
    assert!(blocks > 0 && blocks == addresses.len(), "{blocks} import blocks for {}", plan.run);
    Imported { run, code, addresses }
}
