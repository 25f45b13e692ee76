//! The programs on a simulated node, each in the few forms that providers use.
//!
//! A user other than root may write nowhere, but may use sudo for `pvesm`, `qm`, snippets and
//! containers' configuration files, as upstream's manual advises.

use std::sync::Arc;

use russh::{ChannelMsg, ChannelReadHalf};
use tokio::runtime::Handle;

use crate::proxmox::{
    Proxmox,
    cluster::Cluster,
    error::{Error, Result, fail},
    guest::{Address, GuestKind},
    storage::{Contents, file_at, path_of},
    volumes::Volume,
};

/// How much of its input a program can see. The rest is only counted and digested.
const TEXT_KEPT: usize = 64 << 10;

/// A user on a node.
#[derive(Clone)]
pub struct Login {
    pub proxmox: Arc<Proxmox>,
    pub node: String,
    pub is_root: bool,
}

#[derive(Default)]
pub struct Ran {
    pub status: u32,
    pub output: String,
    pub errors: String,
}

pub enum Input {
    Client(ChannelReadHalf),
    Text(String),
}

impl Ran {
    pub fn not_simulated(what: &str) -> Ran {
        Ran::failed(127, &Error::not_simulated(what).text())
    }

    fn failed(status: u32, why: &str) -> Ran {
        Ran { status, output: String::new(), errors: format!("{why}\n") }
    }

    fn printing(lines: impl IntoIterator<Item = impl ToString>) -> Ran {
        Ran {
            output: lines.into_iter().map(|it| it.to_string() + "\n").collect(),
            ..Ran::default()
        }
    }

    fn testing(holds: bool) -> Ran {
        Ran { status: u32::from(!holds), ..Ran::default() }
    }

    pub fn then(self, next: Ran) -> Ran {
        let (output, errors) = (self.output + &next.output, self.errors + &next.errors);
        Ran { status: next.status, output, errors }
    }
}

impl Input {
    /// Reads to the end. It blocks, as the shell has a thread of its own.
    fn read(&mut self) -> (String, Contents) {
        let (mut text, mut contents) = (Vec::new(), Contents::default());
        let mut add = |bytes: &[u8]| {
            contents.add(bytes);
            text.extend(bytes.iter().take(TEXT_KEPT - text.len()));
        };
        match std::mem::replace(self, Input::Text(String::new())) {
            Input::Text(piped) => add(piped.as_bytes()),
            Input::Client(mut client) => loop {
                match Handle::current().block_on(client.wait()) {
                    Some(ChannelMsg::Data { data }) => add(&data),
                    Some(ChannelMsg::Eof | ChannelMsg::Close) | None => break,
                    Some(_) => {}
                }
            },
        }
        (String::from_utf8_lossy(&text).into_owned(), contents)
    }
}

impl Login {
    pub fn run(&self, words: &[&str], input: &mut Input) -> Ran {
        let [path, arguments @ ..] = words else { return Ran::default() };
        let folders = ["/usr/bin/", "/usr/sbin/"];
        let program = folders.iter().find_map(|folder| path.strip_prefix(folder)).unwrap_or(path);
        match (program, arguments) {
            ("sudo", ["-n", words @ ..] | words) if self.is_root || may_sudo(words) => {
                Login { is_root: true, ..self.clone() }.run(words, input)
            }
            ("sudo", _) => Ran::failed(1, "sudo: a password is required"),
            ("id", ["-u"]) => Ran::printing([if self.is_root { 0 } else { 1000 }]),
            ("echo", words) => Ran::printing([words.join(" ")]),
            ("[", ["-z", text, "]"]) => Ran::testing(text.is_empty()),
            ("[", [left, "=", right, "]"]) => Ran::testing(left == right),
            ("[", [left, "-gt", right, "]"]) => {
                Ran::testing(left.parse::<i64>().ok() > right.parse().ok())
            }
            ("wc", ["-l"]) => Ran::printing([input.read().0.lines().count()]),
            ("grep", [word]) => {
                let found = Ran::printing(input.read().0.lines().filter(|it| it.contains(word)));
                Ran { status: u32::from(found.output.is_empty()), ..found }
            }
            ("cut", ["-d", delimiter, "-f", number]) => {
                let skipped = number.parse::<usize>().unwrap_or(1).saturating_sub(1);
                let field =
                    |line: &str| line.split(delimiter).nth(skipped).unwrap_or("").to_owned();
                Ran::printing(input.read().0.lines().map(field))
            }
            ("pvesm" | "qm" | "tee" | "chmod" | "sed", _) if !self.is_root => {
                Ran::failed(1, &format!("{program}: Permission denied"))
            }
            _ => match self.run_as_root(program, arguments, input) {
                Ok(line) => Ran::printing(line),
                Err(error) => Ran::failed(255, &error.text()),
            },
        }
    }

    fn run_as_root(
        &self,
        program: &str,
        words: &[&str],
        input: &mut Input,
    ) -> Result<Option<String>> {
        let cluster = &self.proxmox.cluster;
        match (program, words) {
            ("pvesm", ["apiinfo"]) => return Ok(Some("APIVER 13\nAPIAGE 4".to_owned())),
            ("pvesm", ["path", id]) => {
                return cluster.read(|it| path_of(&it.storages, id)).map(Some);
            }
            ("qm", ["disk", "import", id, image, storage, format @ ..]) => {
                let format = match format {
                    [] => "raw",
                    ["-format" | "--format", format] => format,
                    _ => return Err(Error::not_simulated("That option of 'qm disk import'")),
                };
                let mut line = None;
                let vm = self.guest(GuestKind::Vm, id)?;
                cluster.change(|it| {
                    import(it, &vm, image, storage, format).map(|it| line = Some(it))
                })?;
                return Ok(line);
            }
            ("qm", ["set", id, option, value]) => {
                let path = format!(
                    "/nodes/{}/qemu/{}/config",
                    self.node,
                    self.guest(GuestKind::Vm, id)?.id
                );
                let set = self.proxmox.put_as_root(&path, option.trim_start_matches('-'), value);
                Handle::current().block_on(set)?;
            }
            ("tee", ["-a", path]) => {
                let text = input.read().0;
                self.edit_raw_options(path, |options| options.extend(raw_options(&text)))?;
            }
            ("sed", ["-i", script, path]) => {
                let added =
                    id_maps_in(script).ok_or_else(|| Error::not_simulated("That script of sed"))?;
                self.edit_raw_options(path, |options| {
                    options.retain(|[key, _]| key != "lxc.idmap");
                    options.extend(raw_options(&added));
                })?;
            }
            ("tee", [path]) => self.save(path, &input.read().1)?,
            ("chmod", [mode, path]) => {
                let Ok(mode) = u32::from_str_radix(mode, 8) else {
                    fail!("invalid mode: '{mode}'")
                };
                self.set_mode(path, mode)?;
            }
            _ => return Err(Error::not_simulated(&format!("'{program} {}'", words.join(" ")))),
        }
        Ok(None)
    }

    fn guest(&self, kind: GuestKind, id: &str) -> Result<Address> {
        let Ok(id) = id.parse() else { fail!("vmid: type check ('integer') failed - got '{id}'") };
        Ok(Address { kind, node: self.node.clone(), id })
    }

    fn edit_raw_options(&self, path: &str, edit: impl FnOnce(&mut Vec<[String; 2]>)) -> Result<()> {
        let id = container_id(path).ok_or_else(|| Error::not_simulated(&format!("'{path}'")))?;
        let container = self.guest(GuestKind::Container, id)?;
        self.proxmox.cluster.change(|it| container.find_mut(it).map(|it| edit(&mut it.raw_options)))
    }

    pub fn file(&self, path: &str) -> Option<Volume> {
        self.proxmox.cluster.read(|Cluster { storages, .. }| {
            storages.volume(&self.node, &file_at(storages, path)?.0).cloned()
        })
    }

    pub fn save(&self, path: &str, contents: &Contents) -> Result<()> {
        let mode = self.file(path).and_then(|file| file.mode);
        self.put(path, |new| Volume { size: contents.size, serial: contents.sha256(), mode, ..new })
    }

    pub fn set_mode(&self, path: &str, mode: u32) -> Result<()> {
        let Some(file) = self.file(path) else { fail!("{path}: No such file or directory") };
        self.put(path, |_| Volume { mode: Some(mode & 0o7777), ..file })
    }

    fn put(&self, path: &str, make: impl FnOnce(Volume) -> Volume) -> Result<()> {
        self.proxmox.cluster.change(|Cluster { storages, .. }| {
            let (id, new) = file_at(storages, path).ok_or_else(|| {
                Error::not_simulated(&format!("'{path}', which is no file of a storage,"))
            })?;
            storages.put(&self.node, &id, make(new))
        })
    }
}

fn raw_options(text: &str) -> impl Iterator<Item = [String; 2]> {
    let lines = text.lines().filter_map(|line| line.split_once(": "));
    lines.map(|(key, value)| [key, value].map(str::to_owned))
}

/// For a script that deletes a container's `lxc.idmap` lines, those that it puts in their place.
fn id_maps_in(script: &str) -> Option<String> {
    const DELETE: &str = r"/^lxc\.idmap:/d";
    let replace = || {
        let commands = script.strip_prefix(r"1,/^\[/{")?.strip_prefix(DELETE)?;
        commands.strip_prefix(";s/^rootfs:/")?.strip_suffix("&/}")
    };
    (script == DELETE).then_some("").or_else(replace).map(|lines| lines.replace(r"\n", "\n"))
}

fn container_id(path: &str) -> Option<&str> {
    path.strip_prefix("/etc/pve/lxc/")?.strip_suffix(".conf")
}

fn may_sudo(words: &[&str]) -> bool {
    match words {
        ["/usr/sbin/pvesm" | "/usr/sbin/qm", ..] => true,
        ["/usr/bin/tee", path] => path.contains("/snippets/"),
        ["/usr/bin/tee" | "tee", "-a", path] | ["/usr/bin/sed" | "sed", "-i", _, path] => {
            container_id(path).is_some()
        }
        _ => false,
    }
}

/// `qm disk import`. Returns the line that it ends with.
fn import(
    cluster: &mut Cluster,
    vm: &Address,
    image: &str,
    to: &str,
    format: &str,
) -> Result<String> {
    vm.find(cluster)?.check_unlocked()?;
    let storages = &mut cluster.storages;
    let mut ids = storages.ids(&vm.node, |_| true).into_iter();
    let source = ids.find(|id| path_of(storages, id).is_ok_and(|path| path == image));
    let Some(size) = source.and_then(|id| Some(storages.volume(&vm.node, &id)?.size)) else {
        fail!("{image}: non-existent or non-regular file")
    };
    // A storage that cannot hold the format takes its own.
    let format = if storages.get(to)?.path.is_some() { format } else { "raw" }.to_owned();
    let (content, owner) = ("images".to_owned(), Some(vm.id));
    let disk = Volume {
        content,
        format,
        size: size.next_multiple_of(4 << 20),
        owner,
        ..Volume::default()
    };
    let id = storages.allocate(&vm.node, to, disk)?;
    let guest = vm.find_mut(cluster)?;
    guest.add_unused(&id);
    let (option, _) = guest.volumes().into_iter().find(|(_, held)| *held == id).unwrap_or_default();
    Ok(format!("{option}: successfully imported disk '{id}'"))
}
