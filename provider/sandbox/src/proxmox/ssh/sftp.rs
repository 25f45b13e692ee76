//! SFTP, as far as writing a file from start to end and asking for its size.

use std::collections::HashMap;

use russh_sftp::{
    protocol::{Attrs, FileAttributes, Handle, OpenFlags, SftpHandle, Status, StatusCode},
    server::Handler,
};

use super::programs::Login;
use crate::proxmox::storage::{Contents, file_at};

const FOLDER: u32 = 0o040_755;
const FILE: u32 = 0o100_000;
const USUAL_MODE: u32 = 0o644;

type Result<T> = std::result::Result<T, StatusCode>;

pub struct Sftp {
    login: Login,
    /// The files that are open for writing. A file's handle is its path.
    drafts: HashMap<String, Contents>,
}

impl Sftp {
    pub fn new(login: Login) -> Sftp {
        Sftp { login, drafts: HashMap::new() }
    }

    fn may_write(&self) -> Result<()> {
        if self.login.is_root { Ok(()) } else { Err(StatusCode::PermissionDenied) }
    }
}

fn done(id: u32) -> Result<Status> {
    let (error_message, language_tag) = Default::default();
    Ok(Status { id, status_code: StatusCode::Ok, error_message, language_tag })
}

fn decode_handle(handle: SftpHandle) -> Result<String> {
    String::from_utf8(handle.into_bytes()).map_err(|_| StatusCode::BadMessage)
}

impl Handler for Sftp {
    type Error = StatusCode;

    fn unimplemented(&self) -> StatusCode {
        StatusCode::OpUnsupported
    }

    async fn open(
        &mut self,
        id: u32,
        path: String,
        flags: OpenFlags,
        _: FileAttributes,
    ) -> Result<Handle> {
        if flags.contains(OpenFlags::WRITE) {
            self.may_write()?;
            self.login.save(&path, &Contents::default()).map_err(|_| StatusCode::NoSuchFile)?;
            self.drafts.insert(path.clone(), Contents::default());
        }
        self.login.file(&path).ok_or(StatusCode::NoSuchFile)?;
        Ok(Handle { id, handle: path.into() })
    }

    async fn write(
        &mut self,
        id: u32,
        handle: SftpHandle,
        offset: u64,
        data: Vec<u8>,
    ) -> Result<Status> {
        let path = decode_handle(handle)?;
        let draft = self.drafts.get_mut(&path).filter(|draft| draft.size == offset);
        draft.ok_or(StatusCode::OpUnsupported)?.add(&data);
        done(id)
    }

    async fn close(&mut self, id: u32, handle: SftpHandle) -> Result<Status> {
        let path = decode_handle(handle)?;
        if let Some(draft) = self.drafts.remove(&path) {
            self.login.save(&path, &draft).map_err(|_| StatusCode::Failure)?;
        }
        done(id)
    }

    async fn stat(&mut self, id: u32, path: String) -> Result<Attrs> {
        let holds = |name| {
            let inside = format!("{path}/{name}");
            self.login.proxmox.cluster.read(|it| file_at(&it.storages, &inside).is_some())
        };
        let (size, permissions) = match self.login.file(&path) {
            Some(file) => (file.size, FILE | file.mode.unwrap_or(USUAL_MODE)),
            None if ["a.tar", "a.iso", "a.raw"].into_iter().any(holds) => (0, FOLDER),
            None => return Err(StatusCode::NoSuchFile),
        };
        let (size, permissions) = (Some(size), Some(permissions));
        Ok(Attrs { id, attrs: FileAttributes { size, permissions, ..FileAttributes::empty() } })
    }

    async fn fstat(&mut self, id: u32, handle: SftpHandle) -> Result<Attrs> {
        let path = decode_handle(handle)?;
        self.stat(id, path).await
    }

    async fn setstat(&mut self, id: u32, path: String, attrs: FileAttributes) -> Result<Status> {
        self.may_write()?;
        let mode = attrs.permissions.ok_or(StatusCode::OpUnsupported)?;
        self.login.set_mode(&path, mode).map_err(|_| StatusCode::NoSuchFile)?;
        done(id)
    }

    async fn fsetstat(
        &mut self,
        id: u32,
        handle: SftpHandle,
        attrs: FileAttributes,
    ) -> Result<Status> {
        let path = decode_handle(handle)?;
        self.setstat(id, path, attrs).await
    }
}
