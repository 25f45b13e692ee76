//! Builds a generated SDK, and programs on it, with each language's own tools.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use ironbridge_core::Cloud;
use ironbridge_docs::Language;
use ironbridge_tests::{Pulumi, Run, World, programs, read_file, write_file};
use serde_json::{Value as Json, json};

pub struct Sdk {
    language: Language,
    /// Holds `examples` and whatever is built. It is the same in every run, so that caches hit.
    work: PathBuf,
    source: PathBuf,
    schema: Json,
}

impl Sdk {
    pub fn generate(cloud: &Cloud, language: Language) -> Self {
        let name = format!("sdks/{}-{}", cloud.name, language.key());
        let work = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if work.exists() {
            fs::remove_dir_all(&work).unwrap();
        }
        fs::create_dir_all(&work).unwrap();
        let file = programs::repository().join(format!("schemas/pulumi/{}.json", cloud.name));
        let source = work.join("sdks").join(cloud.upstream.pulumi_package).join(language.key());
        let schema = serde_json::from_str(&read_file(&file)).unwrap();
        let sdk = Self { language, work, source, schema };
        sdk.run("pulumi-codegen", &["sdks", text(&file), "sdks"]);
        sdk
    }

    /// Whether one of its files holds all of these.
    pub fn mentions(&self, texts: &[&str]) -> bool {
        let mut files = files(&self.source).into_iter().map(|file| read_file(&file));
        files.any(|file| texts.iter().all(|text| file.contains(text)))
    }

    /// Compiles the SDK, and the examples on it.
    pub fn compile(&self, examples: &BTreeMap<String, String>) {
        for (path, code) in examples {
            let name = identifier(path);
            let code = code.replace("package generated_program;", &format!("package {name};"));
            write_file(&self.example(path), code);
        }
        match self.language {
            Language::TypeScript => self.compile_typescript(),
            Language::Python => self.compile_python(),
            Language::Go => self.compile_go(),
            _ => self.compile_java(),
        }
    }

    /// A project that runs one of the compiled examples.
    pub fn project<'a>(&self, world: &'a World, path: &str) -> Pulumi<'a> {
        let (mut project, example) = (Pulumi::new(world), self.example(path));
        let runtime = match self.language {
            Language::TypeScript => {
                symlink(self.work.join("node_modules"), project.folder.join("node_modules"))
                    .unwrap();
                write_file(&project.folder.join("index.ts"), read_file(&example));
                json!("nodejs")
            }
            Language::Python => {
                symlink(installed("python"), project.folder.join("venv")).unwrap();
                write_file(&project.folder.join("__main__.py"), read_file(&example));
                project.variables.insert("PYTHONPATH".into(), self.work.join("packages").into());
                json!({ "name": "python", "options": { "virtualenv": "venv" } })
            }
            Language::Go => {
                self.run(
                    "go",
                    &[
                        "build",
                        "-buildvcs=false",
                        "-ldflags=-s -w",
                        "-o",
                        "program",
                        text(&example),
                    ],
                );
                json!({ "name": "go", "options": { "binary": self.work.join("program") } })
            }
            _ => self.configure_java(&mut project, &format!("{}.App", identifier(path))),
        };
        project.write(&json!({ "runtime": runtime }));
        project
    }

    /// A project that runs a Kotlin program on the compiled Java SDK.
    pub fn kotlin_project<'a>(&self, world: &'a World, program: &str) -> Pulumi<'a> {
        write_file(&self.work.join("Main.kt"), program);
        let class_path = self.class_path().join(":");
        let compiler = ["-cp", "libraries/*", "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"];
        let options = ["-Werror", "-no-stdlib", "-no-reflect", "-cp", &class_path, "-d", "classes"];
        self.run("java", &[&compiler[..], &options, &["Main.kt"]].concat());
        let mut project = Pulumi::new(world);
        let runtime = self.configure_java(&mut project, "MainKt");
        project.write(&json!({ "runtime": runtime }));
        project
    }

    fn compile_typescript(&self) {
        let (modules, tsc) =
            (self.work.join("node_modules"), installed("node/node_modules/.bin/tsc"));
        let link = |name: &str, target: &Path| {
            fs::create_dir_all(modules.join(name).parent().unwrap()).unwrap();
            symlink(target, modules.join(name)).unwrap();
        };
        for name in ["@pulumi/pulumi", "@types/node"] {
            link(name, &installed("node/node_modules").join(name));
        }
        self.run(text(&tsc), &["--project", text(&self.source)]);
        let manifest = read_file(&self.source.join("package.json"));
        write_file(&self.source.join("bin/package.json"), &manifest);
        let manifest: Json = serde_json::from_str(&manifest).unwrap();
        link(manifest["name"].as_str().unwrap(), &self.source.join("bin"));
        let options =
            json!({ "strict": true, "noEmit": true, "skipLibCheck": true, "module": "nodenext" });
        let project = json!({ "compilerOptions": options, "include": ["examples"] });
        write_file(&self.work.join("tsconfig.json"), project.to_string());
        self.run(text(&tsc), &[]);
    }

    fn compile_python(&self) {
        let install = "pip install --offline --no-cache --no-deps --no-build-isolation --compile";
        let python = installed("python/bin/python");
        let places = ["--python", text(&python), "--target", "packages", text(&self.source)];
        self.run("uv", &install.split(' ').chain(places).collect::<Vec<_>>());
        let mut mypy = self.command(text(&python));
        mypy.args(["-m", "mypy", "examples", "--cache-dir", "../mypy-cache"]);
        mypy.env("PYTHONPATH", self.work.join("packages"));
        Run::of(mypy).succeeded();
    }

    /// The tools' module pins Pulumi's SDK, and has left it in Go's caches.
    fn compile_go(&self) {
        for file in ["go.mod", "go.sum"] {
            let pinned = programs::repository().join("tests/tools/pulumi").join(file);
            write_file(&self.work.join(file), read_file(&pinned));
        }
        let module = self.schema["language"]["go"]["modulePath"].as_str().unwrap();
        let require = format!("-require={module}@v0.0.0");
        self.run(
            "go",
            &["mod", "edit", &require, &format!("-replace={module}={}", text(&self.source))],
        );
        // Unlike a build, this links no program, and it checks format strings.
        self.run("go", &["vet", "./examples/...", &format!("{module}/...")]);
    }

    fn compile_java(&self) {
        symlink(installed("java-libraries"), self.work.join("libraries")).unwrap();
        let sources = [self.source.join("src/main/java"), self.work.join("examples")];
        let sources = sources.iter().flat_map(|folder| files(folder));
        let list: String = sources.map(|file| format!("{file:?}\n")).collect();
        write_file(&self.work.join("sources"), list);
        let options = ["-encoding", "UTF-8", "-proc:none", "-cp", "libraries/*", "-d", "classes"];
        self.run("javac", &[&options[..], &["@sources"]].concat());
    }

    /// Relative to the work folder.
    fn class_path(&self) -> Vec<String> {
        let folders = [self.work.join("classes"), self.source.join("src/main/resources")];
        let relative = |path: &PathBuf| text(path.strip_prefix(&self.work).unwrap()).to_owned();
        let libraries = files(&self.work.join("libraries"));
        let libraries = libraries.iter().map(relative).filter(|it| !it.contains("compiler"));
        folders.iter().map(|folder| relative(folder) + "/").chain(libraries).collect()
    }

    /// Packages `main_class`, sets the JVM options of `project`, and returns its `runtime` setting.
    fn configure_java(&self, project: &mut Pulumi, main_class: &str) -> Json {
        // Pulumi's Java SDK hangs if the common pool has one thread, Java 25's default on two cores.
        let options = "-Djava.util.concurrent.ForkJoinPool.common.parallelism=4";
        project.variables.insert("JAVA_TOOL_OPTIONS".into(), options.into());
        let class_path = self.class_path().join("\n  ");
        let manifest = format!("Main-Class: {main_class}\nClass-Path: {class_path}\n");
        write_file(&self.work.join("manifest"), manifest);
        self.run("jar", &["--create", "--file", "program.jar", "--manifest", "manifest"]);
        json!({ "name": "java", "options": { "binary": self.work.join("program.jar") } })
    }

    fn example(&self, path: &str) -> PathBuf {
        let name = identifier(path);
        self.work.join("examples").join(match self.language {
            Language::TypeScript => format!("{name}.ts"),
            Language::Python => format!("{name}.py"),
            Language::Go => format!("{name}/main.go"),
            _ => format!("{name}/App.java"),
        })
    }

    /// Compilers keep the user's environment, which names their caches.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.work).env("PATH", programs::search_path());
        command
    }

    #[track_caller]
    fn run(&self, program: &str, arguments: &[&str]) {
        let mut command = self.command(program);
        command.args(arguments);
        Run::of(command).succeeded();
    }
}

fn installed(path: &str) -> PathBuf {
    programs::get_tool_path(path)
}

fn identifier(path: &str) -> String {
    path.replace(['/', '-'], "_")
}

fn text(path: &Path) -> &str {
    path.to_str().expect("the repository's path is text")
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
