//! A file that a node downloads by itself.

use std::time::Duration;

use ironbridge_core::prelude::*;
use reqwest::Method;

use super::place::{IMPORT_FORMS, Place, is_file_name, size_in, split_import_id, stored_name};
use crate::client::{ApiError, Client, Entry, Form, SLOWEST_POLL, error_text, node_path};
use crate::foresight::Needs;

/// Notes in private state: the two sizes at the time of the download, and what has changed since.
const STORED_SIZE: &str = "stored size";
const URL_SIZE: &str = "size at the URL";
const OUTDATED: &str = "outdated";

/// What decides the file's contents.
const SOURCE: [&str; 4] = ["url", "checksum", "checksum_algorithm", "decompression_algorithm"];

/// Has a node download a disk image, ISO or container template to one of its storages.
///
/// While the file's path stays the same, new contents are fetched in place and `id` stays known,
/// so guests that were made from the file are left alone.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Download {
    /// Node that does the download.
    #[schemars(transform = replaces)]
    node_name: String,
    /// Storage to put the file on. It must keep files, and allow `content_type`.
    #[schemars(transform = replaces)]
    datastore_id: String,
    /// `import` for a disk image to use in `import_from`, `iso` for a CD or `.img` file, or
    /// `vztmpl` for a container template.
    #[schemars(transform = replaces, transform = one_of(&["iso", "vztmpl", "import"]))]
    content_type: String,
    /// Name on the storage, with an extension that suits `content_type`. If not set, the name that
    /// the server gives. Proxmox stores characters other than letters, digits, `.` and `-` as `_`.
    #[schemars(transform = computed, transform = replaces)]
    #[schemars(transform = check(is_file_name), transform = same_if(are_stored_alike))]
    file_name: Option<String>,
    /// HTTP or HTTPS address of the file, which the node must be able to reach.
    #[schemars(transform = not_read_back, transform = check(is_web_address))]
    url: String,
    /// Checksum that the download must have, before any decompression.
    #[schemars(transform = not_read_back, transform = required_with(&["checksum_algorithm"]))]
    checksum: Option<String>,
    /// How `checksum` was computed.
    #[schemars(transform = not_read_back, transform = required_with(&["checksum"]))]
    #[schemars(transform = one_of(&["md5", "sha1", "sha224", "sha256", "sha384", "sha512"]))]
    checksum_algorithm: Option<String>,
    /// Unpacks the download. Proxmox does this only for `iso`.
    #[schemars(transform = not_read_back, transform = one_of(&["gz", "lzo", "zst", "bz2"]))]
    decompression_algorithm: Option<String>,
    /// Checks the server's TLS certificate.
    #[schemars(transform = local, transform = default_to(true))]
    verify: Option<bool>,
    /// Downloads again when the file's size changes, at the URL or on the storage.
    #[schemars(transform = local, transform = default_to(true))]
    overwrite: Option<bool>,
    /// Deletes a file that is there already under this name, instead of failing.
    #[schemars(transform = local, transform = default_to(false))]
    overwrite_unmanaged: Option<bool>,
    /// Seconds that the download may take.
    #[schemars(transform = local, transform = default_to(600))]
    upload_timeout: Option<u32>,
    /// Size on the storage, in bytes.
    #[schemars(transform = output)]
    size: Option<u64>,
}

fn is_web_address(url: &str) -> Result<(), String> {
    let fits = url.starts_with("http://") || url.starts_with("https://");
    fits.then_some(()).ok_or_else(|| "must start with http:// or https://".to_owned())
}

fn are_stored_alike(ours: &Value, theirs: &Value) -> bool {
    ours.as_str().map(stored_name) == theirs.as_str().map(stored_name)
}

#[async_trait]
impl Resource for Download {
    type Client = Client;
    type Model = Self;

    fn definition() -> Definition {
        Definition::new("download", "proxmox_download_file", "proxmoxve:download/file:File")
            .formerly(
                "proxmox_virtual_environment_download_file",
                "proxmoxve:download/fileLegacy:FileLegacy",
            )
            .imported_as(IMPORT_FORMS)
            .deletes_first()
    }

    fn plan(_: Option<&Client>, draft: &mut Draft) -> Result<()> {
        if draft.prior.is_null() {
            let parts = ["datastore_id", "content_type", "file_name"];
            if let [Some(storage), Some(content), Some(name)] =
                parts.map(|it| draft.config[it].as_str())
            {
                draft.set("id", format!("{storage}:{content}/{}", stored_name(name)));
            }
            return Ok(());
        }
        // An import cannot learn where the file came from, so it takes the configuration's word.
        if draft.prior["url"].as_str().is_none_or(str::is_empty) {
            return Ok(());
        }
        // Only the server can say what the file at another address is called.
        draft.replace_on_change("url", draft.config["file_name"].is_null());
        let may_overwrite = draft.planned()["overwrite"].as_bool() == Some(true);
        let outdated = draft.recall(OUTDATED).filter(|_| may_overwrite);
        if let Some(why) = outdated {
            let detail = format!("{why} Set `overwrite` to false to keep the file as it is.");
            draft.warnings.warn("size".into(), "The file will be downloaded again", detail);
        }
        if outdated.is_some() || SOURCE.iter().any(|name| draft.changes(name)) {
            draft.set("size", Value::Unknown);
        }
        Ok(())
    }

    fn id_after_import(import_id: &str) -> &str {
        split_import_id(import_id).1
    }

    async fn foresee(
        client: &Client,
        call: &Call,
        proposal: &Proposal<'_>,
        findings: &mut Diagnostics,
    ) -> Result<()> {
        Needs::DATASTORE.check(client, call, proposal, findings).await
    }

    /// Code for it would need a source, and a wrong one would have the file replaced.
    async fn list(_: &Client, _: &Call) -> Result<Listing> {
        Ok(Listing::skipping("every downloaded file", "Proxmox does not record its URL"))
    }

    async fn create(client: &Client, call: &Call, mut planned: Self) -> Result<Self> {
        let call = &planned.with_its_timeout(call);
        let offer = planned.offer(client, call).await?;
        let name = planned.file_name.clone().or(offer.text("filename")).ok_or_else(|| {
            Error::new("The URL does not say what the file is called.")
                .at("file_name")
                .next_step("Set `file_name`.")
        })?;
        let id =
            format!("{}:{}/{}", planned.datastore_id, planned.content_type, stored_name(&name));
        let place = Place::new(&planned.node_name, &id)?;
        planned.file_name = Some(name);
        let was_there = place.size(client, call).await?.is_some();
        match planned.fetch(client, call, &place, was_there).await {
            // The task checks for an existing file first, and accepts only one with our checksum.
            Err(error) if was_there && error.is_task_failure() => {
                if planned.overwrite_unmanaged != Some(true) {
                    return Err(Error::new(format!("{id} is on the storage already."))
                        .next_step("Import it, or set `overwrite_unmanaged` to replace it.")
                        .importable_as(place.import_id()));
                }
                place.remove(client, call).await?;
                planned.fetch(client, call, &place, false).await?;
            }
            fetched => fetched?,
        }
        planned.measured(client, call, &place, &offer).await
    }

    async fn read(
        client: &Client,
        call: &Call,
        id: &str,
        prior: Option<&Self>,
    ) -> Result<Option<Self>> {
        let place = Place::of(prior.map(|prior| prior.node_name.as_str()), id)?;
        let Some(size) = place.size(client, call).await? else { return Ok(None) };
        match prior {
            Some(prior) => call.remember(OUTDATED, prior.what_changed(client, call, size).await),
            None => place.adopt(client, call).await,
        }
        let Place { node: node_name, storage: datastore_id, content: content_type, name } = place;
        let (file_name, size) = (Some(name), Some(size));
        Ok(Some(Self { node_name, datastore_id, content_type, file_name, size, ..Self::default() }))
    }

    async fn update(
        client: &Client,
        call: &Call,
        id: &str,
        _: Self,
        planned: Self,
    ) -> Result<Self> {
        if planned.size.is_some() && !call.is_unfinished() {
            return Ok(planned);
        }
        let (call, place) = (&planned.with_its_timeout(call), Place::new(&planned.node_name, id)?);
        // Asked first, so that a dead link does not cost the file that is there.
        let offer = planned.offer(client, call).await?;
        place.remove(client, call).await?;
        planned.fetch(client, call, &place, false).await?;
        planned.measured(client, call, &place, &offer).await
    }

    async fn delete(client: &Client, call: &Call, id: &str, prior: Self) -> Result<()> {
        Place::new(&prior.node_name, id)?.release(client, call).await
    }
}

impl Download {
    fn with_its_timeout(&self, call: &Call) -> Call {
        call.with_timeout(Duration::from_secs(self.upload_timeout.unwrap_or_default().into()))
    }

    fn address(&self) -> Form {
        let verifies = u8::from(self.verify != Some(false));
        Form::default().with("url", &self.url).with("verify-certificates", verifies)
    }

    /// The `filename` and `size` that the server announces, if it does.
    async fn offer(&self, client: &Client, call: &Call) -> Result<Entry> {
        let path = node_path(&self.node_name, "query-url-metadata")?;
        match client.get(call, &path, &self.address()).await {
            Err(error) if error_text::is_head_rejected(&error) => Ok(Entry::default()),
            answer => answer.map_err(|error| error.at("url")),
        }
    }

    /// A file that `was_there` becomes ours only if Proxmox finds that it has our checksum.
    async fn fetch(
        &self,
        client: &Client,
        call: &Call,
        place: &Place,
        was_there: bool,
    ) -> Result<()> {
        let form = (self.address().with("content", &place.content).with("filename", &place.name))
            .with_some("checksum", self.checksum.as_ref())
            .with_some("checksum-algorithm", self.checksum_algorithm.as_ref())
            .with_some("compression", self.decompression_algorithm.as_ref());
        let attempt = || async {
            let started =
                client.start(call, Method::POST, &place.path("download-url")?, &form).await;
            if !was_there && started.as_ref().err().is_none_or(Error::is_uncertain) {
                place.claim(client, call).await;
            }
            let error = match started {
                Ok(None) => return Ok(()),
                Ok(Some(task)) => match task.wait(client, call).await {
                    Ok(()) => return Ok(()),
                    // Left to run on, it would bring a file that state may have forgotten by then.
                    Err(error) if !error.is_task_failure() => {
                        task.stop(client, &call.for_recovery()).await.ok();
                        return Err(error);
                    }
                    Err(error) => error,
                },
                Err(error) if error.is_uncertain() => {
                    wait_for_downloads(client, call, place).await?;
                    if !was_there && place.size(client, call).await?.is_some() {
                        return Ok(());
                    }
                    error.transient()
                }
                Err(error) => error.certain(),
            };
            call.nothing_was_created();
            Err(error)
        };
        call.retry(Effect::Once, attempt).await
    }

    async fn measured(
        self,
        client: &Client,
        call: &Call,
        place: &Place,
        offer: &Entry,
    ) -> Result<Self> {
        place.claim(client, call).await;
        let size = place.size_when_shown(client, call).await?;
        call.remember(STORED_SIZE, Some(size.to_string()));
        call.remember(URL_SIZE, offer.text("size"));
        call.remember(OUTDATED, None);
        Ok(Self { size: Some(size), ..self })
    }

    /// Why the file, which now has `size`, is no longer what was downloaded.
    async fn what_changed(&self, client: &Client, call: &Call, size: u64) -> Option<String> {
        // Upstream's state and an import have no notes, so the first refresh makes them.
        let noted = |key, otherwise: u64| {
            let size = call.recall(key).and_then(|size| size.parse().ok()).unwrap_or(otherwise);
            call.remember(key, Some(size.to_string()));
            size
        };
        let stored = noted(STORED_SIZE, self.size.unwrap_or(size));
        if stored != size {
            return Some(format!("It had {stored} bytes on the storage, and now has {size}."));
        }
        if self.overwrite != Some(true) || self.url.is_empty() {
            return None;
        }
        let offer = self.offer(client, call).await.inspect_err(|error| {
            call.warn_at(
                "url".into(),
                "Cannot tell whether the file at the URL has changed",
                error,
            );
        });
        let now = offer.ok().map(|offer| size_in(&offer)).filter(|size| *size > 0)?;
        let then =
            noted(URL_SIZE, if self.decompression_algorithm.is_some() { now } else { stored });
        (then != now).then(|| format!("It had {then} bytes at its URL, and now has {now}."))
    }
}

/// Waits for a download whose task's id a lost reply took along.
async fn wait_for_downloads(client: &Client, call: &Call, place: &Place) -> Result<()> {
    let path = node_path(&place.node, "tasks")?;
    let query = Form::default().with("source", "active").with("typefilter", "download");
    let look = || async {
        let tasks: Vec<Entry> = client.get(call, &path, &query).await?;
        Ok(tasks.iter().all(|task| task.text("id").as_ref() != Some(&place.name)).then_some(()))
    };
    call.poll("the download", SLOWEST_POLL, look).await.map_err(Error::certain)
}
