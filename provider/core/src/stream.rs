//! Moves files of any size, such as disk images, in constant memory.

use std::io::{self, Cursor};
use std::path::Path;
use std::pin::Pin;

use async_compression::tokio::bufread::{BzDecoder, GzipDecoder, XzDecoder, ZstdDecoder};
use futures_util::{TryStreamExt, stream};
use http_body_util::StreamBody;
use hyper::body::Frame;
use reqwest::redirect::Policy;
use reqwest::{Body, ClientBuilder, RequestBuilder, Response};
use tokio::fs::{self, File};
use tokio::io::{AsyncBufRead, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio_util::io::{ReaderStream, StreamReader};

use crate::http::Http;
use crate::{Call, Effect, Error, Realm, Result};

const CHUNK: usize = 256 << 10;

type Reader = Pin<Box<dyn AsyncRead + Send>>;

/// A request's body that reads the file as it is sent, and its length. `observe` sees each piece,
/// so that a checksum needs no second pass.
pub async fn file_body(
    path: &Path,
    mut observe: impl FnMut(&[u8]) + Send + Sync + 'static,
) -> Result<(Body, u64)> {
    let (file, length) = open_file(path).await?;
    let pieces = ReaderStream::with_capacity(file, CHUNK);
    let frames = pieces.inspect_ok(move |piece| observe(piece)).map_ok(Frame::data);
    Ok((Body::wrap(StreamBody::new(frames)), length))
}

/// A regular file, open for reading, and its length.
pub async fn open_file(path: &Path) -> Result<(File, u64)> {
    let unreadable = |error| Error::new(format!("Cannot read {}: {error}.", path.display()));
    // Asked first, since opening a named pipe would block.
    let facts = fs::metadata(path).await.map_err(unreadable)?;
    if !facts.is_file() {
        return Err(Error::new(format!("{} is not a file.", path.display())));
    }
    Ok((File::open(path).await.map_err(unreadable)?, facts.len()))
}

/// Has a client for [`download`] follow redirects, though never out of the sandbox.
pub fn redirects(realm: &Realm) -> fn(ClientBuilder) -> ClientBuilder {
    if !realm.is_sandbox() {
        return |builder| builder.redirect(Policy::default());
    }
    |builder| {
        builder.redirect(Policy::custom(|attempt| match attempt.url().host_str() {
            Some("127.0.0.1") => Policy::default().redirect(attempt),
            _ => attempt.stop(),
        }))
    }
}

/// Saves the reply to `request` as `file`, which appears only once it is whole. With `decompress`
/// the reply must be in gzip, bzip2, xz or zstd format.
pub async fn download(
    http: &Http,
    call: &Call,
    request: impl Fn(&reqwest::Client) -> RequestBuilder,
    decompress: bool,
    file: &Path,
) -> Result<()> {
    let unwritable = |error| Error::new(format!("Cannot write {}: {error}.", file.display()));
    let folder = file.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder).await.map_err(unwritable)?;
    let attempt = || async {
        let mut reader = reader(http.open(request(http.client()?).build()).await?);
        if decompress {
            reader = decompressed(reader).await?;
        }
        // Dropping it removes it, however the download ends.
        let (draft, draft_path) =
            tempfile::NamedTempFile::new_in(folder).map_err(unwritable)?.into_parts();
        let (mut draft, mut piece) = (File::from_std(draft), vec![0; CHUNK]);
        while let length @ 1.. = reader.read(&mut piece).await.map_err(unreadable_reply)? {
            draft.write_all(&piece[..length]).await.map_err(unwritable)?;
        }
        draft.flush().await.and(draft.sync_all().await).map_err(unwritable)?;
        draft_path.persist(file).map_err(|failed| unwritable(failed.error))
    };
    call.waiting_for("the download", call.retry(Effect::Read, attempt)).await?
}

fn reader(response: Response) -> Reader {
    let pieces = stream::try_unfold(response, |mut response| async {
        // The URL may hold a signature.
        let broken = |error: reqwest::Error| {
            io::Error::new(io::ErrorKind::ConnectionAborted, error.without_url())
        };
        io::Result::Ok(response.chunk().await.map_err(broken)?.map(|piece| (piece, response)))
    });
    Box::pin(StreamReader::new(pieces))
}

fn unreadable_reply(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::ConnectionAborted => {
            Error::new(format!("The download broke off: {error}.")).transient()
        }
        _ => Error::new(format!("The download is damaged: {error}.")),
    }
}

/// Tells the format by its first bytes, since servers' content types are often wrong.
async fn decompressed(mut reader: Reader) -> Result<Reader> {
    let mut magic = Vec::new();
    (&mut reader).take(6).read_to_end(&mut magic).await.map_err(unreadable_reply)?;
    let whole: Pin<Box<dyn AsyncBufRead + Send>> =
        Box::pin(BufReader::with_capacity(CHUNK, Cursor::new(magic.clone()).chain(reader)));
    // Parallel compressors write several members, one after another.
    macro_rules! all_members {
        ($decoder:ident) => {{
            let mut decoder = $decoder::new(whole);
            decoder.multiple_members(true);
            Ok(Box::pin(decoder))
        }};
    }
    match magic[..] {
        [0x1f, 0x8b, ..] => all_members!(GzipDecoder),
        [b'B', b'Z', b'h', ..] => all_members!(BzDecoder),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => all_members!(XzDecoder),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            all_members!(ZstdDecoder)
        }
        _ => Err(Error::new("The download is not in gzip, bzip2, xz or zstd format.")),
    }
}
