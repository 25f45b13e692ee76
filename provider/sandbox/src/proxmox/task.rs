//! Tasks: slow operations that are answered with an id (a UPID) and run on after the reply.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use http::Method;
use serde_json::{Value, json};
use tokio::{
    sync::RwLock,
    task::AbortHandle,
    time::{sleep, timeout},
};

use super::{
    access::{Caller, split_token_id},
    cluster::Cluster,
    error::{Error, Result},
    guest::{self, GuestKind},
    route::{Change, Context, Outcome, Route, apply_change},
    schema::{Param, Params},
};
use crate::server::{Store, lock};

const LOCK_TIMEOUT: Duration = Duration::from_secs(10);
/// The share of a task's time for which it holds a storage's lock, to allocate volumes.
const ALLOCATION_SHARE: u32 = 20;

/// A lock file on a node. Unlike a cluster lock it has a queue, but waiters give up.
#[derive(Clone)]
pub struct FileLock {
    file: String,
    is_shared: bool,
    patience: Duration,
}

impl FileLock {
    pub fn guest(kind: GuestKind, id: u32) -> FileLock {
        let file = match kind {
            GuestKind::Vm => format!("/var/lock/qemu-server/lock-{id}.conf"),
            GuestKind::Container => format!("/run/lock/lxc/pve-config-{id}.lock"),
        };
        FileLock { file, is_shared: false, patience: LOCK_TIMEOUT }
    }

    pub fn storage(name: &str) -> FileLock {
        let file = format!("/var/lock/pve-manager/pve-storage-{name}");
        FileLock { file, is_shared: false, patience: LOCK_TIMEOUT }
    }

    pub fn at(file: String) -> FileLock {
        FileLock { file, is_shared: false, patience: LOCK_TIMEOUT }
    }

    /// The lock on the source of a clone: it waits a second, and a stopped source shares it.
    pub fn for_cloning(self, is_running: bool) -> FileLock {
        FileLock { is_shared: !is_running, patience: Duration::from_secs(1), ..self }
    }
}

/// What a handler asks to have run. Each change must check everything before it alters anything.
pub struct Task {
    node: String,
    kind: &'static str,
    id: String,
    locks: Vec<FileLock>,
    storages: Vec<String>,
    before_reply: Option<Change>,
    begin: Option<Change>,
    finish: Change,
    undo: Option<Change>,
    slow_steps: u32,
    owner: String,
    returns_upid: bool,
}

impl Task {
    /// A task such as `qmstart` about `id`. It makes `finish` after [`crate::Options::task_time`].
    pub fn new(
        node: &str,
        kind: &'static str,
        id: impl ToString,
        finish: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static,
    ) -> Task {
        Task {
            node: node.to_owned(),
            kind,
            id: id.to_string(),
            locks: Vec::new(),
            storages: Vec::new(),
            before_reply: None,
            begin: None,
            finish: Box::new(finish),
            undo: None,
            slow_steps: 1,
            owner: String::new(),
            returns_upid: true,
        }
    }

    /// Sets the user or token that started the task.
    pub fn set_owner(&mut self, owner: &str) {
        owner.clone_into(&mut self.owner);
    }

    /// The response is `null`, so a client finds the task only in the node's task list.
    pub fn without_upid(self) -> Task {
        Task { returns_upid: false, ..self }
    }

    /// Holds `lock` from start to end.
    pub fn holding(mut self, lock: FileLock) -> Task {
        self.locks.push(lock);
        self
    }

    /// Holds each storage's lock briefly, after [`Task::beginning_with`].
    pub fn allocating_on(mut self, storages: impl IntoIterator<Item = String>) -> Task {
        self.storages.extend(storages);
        self
    }

    /// A change that the request itself makes. If it fails there is no task.
    pub fn after(self, change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static) -> Task {
        Task { before_reply: Some(Box::new(change)), ..self }
    }

    /// A change that the task makes as soon as it has its locks.
    pub fn beginning_with(
        self,
        change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static,
    ) -> Task {
        Task { begin: Some(Box::new(change)), ..self }
    }

    /// Takes back those early changes, if the task fails once it has begun.
    pub fn undone_by(
        self,
        change: impl FnOnce(&mut Cluster) -> Result<()> + Send + 'static,
    ) -> Task {
        Task { undo: Some(Box::new(change)), ..self }
    }

    /// Takes no time, as a change of options does.
    pub fn instant(self) -> Task {
        Task { slow_steps: 0, ..self }
    }

    /// A create that also starts its guest saves no time: Proxmox runs the same start after it.
    pub fn with_a_start(self, starts: bool) -> Task {
        Task { slow_steps: self.slow_steps + u32::from(starts), ..self }
    }
}

struct Record {
    upid: String,
    node: String,
    kind: &'static str,
    id: String,
    owner: String,
    started: u64,
    /// `OK` or the error, once it has ended.
    exit: Option<String>,
    worker: AbortHandle,
}

pub struct Tasks {
    time: Duration,
    is_next_doomed: Mutex<bool>,
    records: Mutex<Vec<Record>>,
    files: Mutex<HashMap<(String, String), SharedFile>>,
}

type SharedFile = Arc<RwLock<()>>;

impl Tasks {
    pub fn new(time: Duration) -> Tasks {
        Tasks {
            time,
            is_next_doomed: Mutex::default(),
            records: Mutex::default(),
            files: Mutex::default(),
        }
    }

    pub fn doom_next(&self, is_doomed: bool) -> bool {
        std::mem::replace(&mut lock(&self.is_next_doomed), is_doomed)
    }

    /// Starts `task` and returns its UPID.
    pub fn start(self: &Arc<Self>, store: &Arc<Store<Cluster>>, mut task: Task) -> Result<Value> {
        if let Some(change) = task.before_reply.take() {
            store.change(change)?;
        }
        if self.doom_next(false) {
            task.finish = Box::new(|_| Err(Error::Failed(crate::TASK_FAILURE.into())));
        }
        let (node, kind, id) = (task.node.clone(), task.kind, task.id.clone());
        let (owner, returns_upid) = (task.owner.clone(), task.returns_upid);
        let started = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut records = lock(&self.records);
        let pid = records.len();
        let upid = format!("UPID:{node}:{pid:08X}:00000001:{started:08X}:{kind}:{id}:{owner}:");
        let (tasks, store) = (self.clone(), store.clone());
        let worker = tokio::spawn(async move {
            let exit = tasks.run(&store, task).await.map_or_else(|e| e.text(), |()| "OK".into());
            lock(&tasks.records)[pid].exit = Some(exit);
        });
        let worker = worker.abort_handle();
        records.push(Record {
            upid: upid.clone(),
            node,
            kind,
            id,
            owner,
            started,
            exit: None,
            worker,
        });
        Ok(returns_upid.then_some(upid).into())
    }

    async fn run(&self, store: &Store<Cluster>, task: Task) -> Result<()> {
        let mut held = Vec::new();
        for lock in &task.locks {
            held.push(self.take(&task.node, lock).await?);
        }
        if let Some(begin) = task.begin {
            store.change(begin)?;
        }
        let rest = async {
            let mut left = self.time * task.slow_steps;
            for storage in &task.storages {
                let _held = self.take(&task.node, &FileLock::storage(storage)).await?;
                pause(left / ALLOCATION_SHARE).await;
                left -= left / ALLOCATION_SHARE;
            }
            pause(left).await;
            apply_change(store, task.finish)
        };
        let result = rest.await;
        if let (Err(error), Some(undo)) = (&result, task.undo)
            && !error.is_after_commit()
        {
            store.change(undo)?;
        }
        result
    }

    /// Takes `wanted` on `node`, until the result is dropped.
    pub async fn take(&self, node: &str, wanted: &FileLock) -> Result<Box<dyn Send + Sync>> {
        let key = (node.to_owned(), wanted.file.clone());
        let file = lock(&self.files).entry(key).or_default().clone();
        let take = async {
            match wanted.is_shared {
                true => Box::new(file.read_owned().await) as Box<dyn Send + Sync>,
                false => Box::new(file.write_owned().await),
            }
        };
        let gave_up = |_| Error::Failed(format!("can't lock file '{}' - got timeout", wanted.file));
        timeout(wanted.patience, take).await.map_err(gave_up)
    }

    /// The exit status of each task that has failed.
    pub fn failures(&self) -> Vec<String> {
        let records = lock(&self.records);
        records.iter().filter_map(|task| task.exit.clone()).filter(|exit| exit != "OK").collect()
    }

    fn describe(
        &self,
        caller: Caller,
        params: &Params,
        describe: fn(&Record) -> Value,
    ) -> Result<Outcome> {
        let is_asked = |task: &&Record| {
            params.text("upid") == Some(&task.upid) && params.text("node") == Some(&task.node)
        };
        let records = lock(&self.records);
        let task = records.iter().find(is_asked);
        let task = task.ok_or_else(|| Error::parameter("upid", "no such task"))?;
        task.check_access(caller, "Sys.Audit")?;
        Ok(Outcome::Data(describe(task)))
    }
}

/// Even a sleep of no time lasts until the clock's next tick.
async fn pause(time: Duration) {
    if !time.is_zero() {
        sleep(time).await;
    }
}

impl Record {
    /// Requires `privilege` on the node, unless `caller` or one of its tokens started the task.
    fn check_access(&self, caller: Caller, privilege: &str) -> Result<()> {
        let user = split_token_id(&self.owner).map(|(user, _)| user);
        if caller.id == self.owner || Some(caller.id) == user {
            return Ok(());
        }
        caller.require(&format!("/nodes/{}", self.node), privilege)
    }

    fn summary(&self) -> Value {
        json!({
            "upid": self.upid, "node": self.node, "type": self.kind, "id": self.id,
            "user": self.owner, "starttime": self.started, "pid": 1, "pstart": 1,
        })
    }
}

pub fn routes() -> Vec<Route> {
    let task = || [guest::node_param(), Param::string("upid").required()];
    let page = || ["start", "limit"].map(|name| Param::integer(name).minimum(0));
    let unsimulated = ["errors", "since", "until", "statusfilter", "userfilter"];
    vec![
        Route::new(Method::GET, "/nodes/{node}/tasks", list)
            .takes([guest::node_param(), guest::id_param("vmid"), Param::string("typefilter")])
            .takes([Param::choice("source", &["archive", "active", "all"])])
            .takes(page())
            .takes(unsimulated.map(Param::unsimulated)),
        Route::new(Method::DELETE, "/nodes/{node}/tasks/{upid}", stop).takes(task()),
        Route::new(Method::GET, "/nodes/{node}/tasks/{upid}/status", status).takes(task()),
        Route::new(Method::GET, "/nodes/{node}/tasks/{upid}/log", log)
            .takes(task())
            .takes(page())
            .takes([Param::unsimulated("download")]),
    ]
}

fn list(context: &Context, params: Params) -> Result<Outcome> {
    let is_asked = |task: &&Record| {
        let from_source = match params.text("source").unwrap_or("archive") {
            "all" => true,
            source => task.exit.is_none() == (source == "active"),
        };
        from_source
            && task.check_access(context.caller, "Sys.Audit").is_ok()
            && params.text("node") == Some(&task.node)
            && params.number("vmid").is_none_or(|id| id.to_string() == task.id)
            && params.text("typefilter").is_none_or(|kind| kind == task.kind)
    };
    let describe = |task: &Record| {
        let mut described = task.summary();
        described["status"] = task.exit.as_deref().unwrap_or("RUNNING").into();
        described
    };
    let number = |name, default| params.number(name).map_or(default, |number| number as usize);
    let records = lock(&context.tasks.records);
    let page = records.iter().rev().filter(is_asked).skip(number("start", 0));
    Ok(Outcome::Data(page.take(number("limit", 50)).map(describe).collect()))
}

fn stop(context: &Context, params: Params) -> Result<Outcome> {
    let mut records = lock(&context.tasks.records);
    let task = records.iter_mut().find(|task| params.text("upid") == Some(&task.upid));
    let task = task.ok_or_else(|| Error::parameter("upid", "no such task"))?;
    task.check_access(context.caller, "Sys.Modify")?;
    match task {
        Record { exit: Some(_), .. } => {}
        Record { kind: "download", .. } => {
            task.worker.abort();
            task.exit = Some("got interrupted by signal".to_owned());
        }
        _ => return Err(Error::not_simulated("Stopping a task other than a download")),
    }
    Ok(Outcome::Data(Value::Null))
}

fn status(context: &Context, params: Params) -> Result<Outcome> {
    context.tasks.describe(context.caller, &params, |task| {
        let mut described = task.summary();
        if let Some((user, token)) = split_token_id(&task.owner) {
            (described["user"], described["tokenid"]) = (user.into(), token.into());
        }
        described["status"] = if task.exit.is_some() { "stopped" } else { "running" }.into();
        if let Some(exit) = &task.exit {
            described["exitstatus"] = exit.as_str().into();
        }
        described
    })
}

/// A task here logs only its end.
fn log(context: &Context, params: Params) -> Result<Outcome> {
    context.tasks.describe(context.caller, &params, |task| {
        let line = match task.exit.as_deref() {
            None => "no content".to_owned(),
            Some("OK") => "TASK OK".to_owned(),
            Some(error) => format!("TASK ERROR: {error}"),
        };
        json!([{ "n": 1, "t": line }])
    })
}
