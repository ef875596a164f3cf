//! Reads files and folders without ever hanging on a FIFO or loading more than a limit.

use std::fs::{DirEntry, File, Metadata, OpenOptions};
use std::io::{self, BufRead, ErrorKind, Read};
use std::path::Path;
use std::time::SystemTime;

use super::stall::watched;
use crate::model::{Digest, Error, Result, limits};

/// Changes whenever a file is written or replaced.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
    inode: u64,
    changed: (i64, i64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), (metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0, (0, 0));
        Self { length: metadata.len(), modified: metadata.modified().ok(), inode, changed }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        metadata(path).ok().as_ref().map(Self::of)
    }
}

pub fn metadata(path: &Path) -> io::Result<Metadata> {
    watched(path, || path.metadata())
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether anything stands at the path, be it a dangling link or on a mount that does not answer.
pub fn exists(path: &Path) -> bool {
    watched(path, || path.symlink_metadata()).map_or_else(|error| error.kind() == ErrorKind::TimedOut, |_| true)
}

pub fn is_folder(path: &Path) -> bool {
    metadata(path).is_ok_and(|metadata| metadata.is_dir())
}

/// The Unix permission bits.
pub fn mode(metadata: &Metadata) -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777);
    #[cfg(not(unix))]
    Some(metadata).and(None)
}

pub fn is_executable(metadata: &Metadata) -> bool {
    mode(metadata).is_some_and(|mode| mode & 0o100 != 0)
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot be read: {error}")).in_file(path)
}

type Opened = Result<Option<(File, Metadata)>>;

/// Opens a regular file. `None` if there is nothing at the path.
pub fn open(path: &Path) -> Opened {
    checked(path, open_raw(path, true))
}

/// Like [`open`], and tells whether the path is a link. For one that is not, that costs no further call.
pub fn open_telling_link(path: &Path) -> (Opened, bool) {
    match open_raw(path, false) {
        Ok(opened) if cfg!(unix) => (checked(path, Ok(opened)), false),
        Err(error) if is_absent(&error) && cfg!(unix) => (Ok(None), false),
        _ => (open(path), watched(path, || Ok(path.is_symlink())).unwrap_or(false)),
    }
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn open_raw(path: &Path, follows_link: bool) -> io::Result<(File, Metadata)> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    {
        use rustix::fs::OFlags;
        let flags = if follows_link { OFlags::NONBLOCK } else { OFlags::NONBLOCK | OFlags::NOFOLLOW };
        std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, flags.bits().cast_signed());
    }
    watched(path, || options.read(true).open(path).and_then(|file| file.metadata().map(|metadata| (file, metadata))))
}

fn checked(path: &Path, opened: io::Result<(File, Metadata)>) -> Opened {
    match opened {
        Ok((file, metadata)) if metadata.is_file() => Ok(Some((file, metadata))),
        Ok(_) => Err(Error::new("is not a regular file").hint("put a file in its place").in_file(path)),
        Err(error) if is_absent(&error) => Ok(None),
        Err(error) => Err(cannot_read(path, &error)),
    }
}

pub fn read(path: &Path, limit: u64) -> Result<Option<(Vec<u8>, Metadata)>> {
    let Some((file, metadata)) = open(path)? else { return Ok(None) };
    if metadata.len() > limit {
        let message = format!("is larger than the limit of {} MiB", limit >> 20);
        return Err(Error::new(message).hint("make the file smaller").in_file(path));
    }
    let length = metadata.len() as usize;
    #[cfg(target_os = "linux")]
    let mut bytes = super::large::read(&file, length).unwrap_or_else(|| Vec::with_capacity(length + 1));
    #[cfg(not(target_os = "linux"))]
    let mut bytes = Vec::with_capacity(length + 1);
    file.take(limit - bytes.len() as u64).read_to_end(&mut bytes).map_err(|error| cannot_read(path, &error))?;
    Ok(Some((bytes, metadata)))
}

pub fn read_text(path: &Path, limit: u64) -> Result<Option<(String, Metadata)>> {
    let Some((bytes, metadata)) = read(path, limit)? else { return Ok(None) };
    simdutf8::compat::from_utf8(&bytes).map_err(|error| {
        let line = memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1;
        Error::new("is not UTF-8 text").hint("save it as UTF-8").in_file(path).at_line(Some(line))
    })?;
    // SAFETY: the bytes were checked just above, several times faster than `String::from_utf8` would.
    let text = unsafe { String::from_utf8_unchecked(bytes) };
    Ok(Some((text, metadata)))
}

/// What `read` takes from standard input, which may have no end.
pub fn read_stdin(limit: u64, read: impl FnOnce(&mut dyn BufRead, &mut String) -> io::Result<usize>) -> Result<String> {
    let (mut input, mut text) = (io::stdin().lock().take(limit + 1), String::new());
    let outcome = read(&mut input, &mut text);
    if input.limit() == 0 {
        return Err(Error::new(format!("the input is longer than the limit of {} MiB", limit >> 20)));
    }
    outcome.map(|_| text).map_err(|error| Error::new(format!("the input cannot be read: {error}")))
}

/// A folder's entries, by name. A missing folder has none.
pub fn list(folder: &Path) -> Result<Vec<DirEntry>> {
    let mut entries = list_unsorted(folder)?;
    entries.sort_by_cached_key(DirEntry::file_name);
    Ok(entries)
}

pub fn list_unsorted(folder: &Path) -> Result<Vec<DirEntry>> {
    match watched(folder, || folder.read_dir()?.collect()) {
        Ok(entries) => Ok(entries),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(cannot_read(folder, &error)),
    }
}

/// Whether the file holds exactly these pieces, one after the other.
pub fn holds(path: &Path, pieces: &[&[u8]]) -> Result<bool> {
    let Some((mut file, metadata)) = open(path)? else { return Ok(false) };
    if metadata.len() != pieces.iter().map(|piece| piece.len() as u64).sum::<u64>() {
        return Ok(false);
    }
    #[cfg(target_os = "linux")]
    if let Some(holds) = super::large::starts_with(&file, pieces) {
        return Ok(holds);
    }
    let mut buffer = vec![0; metadata.len().clamp(1, 128 * 1024) as usize];
    let size = buffer.len();
    for expected in pieces.iter().flat_map(|piece| piece.chunks(size)) {
        let actual = &mut buffer[..expected.len()];
        match file.read_exact(actual) {
            Ok(()) if actual == expected => {}
            Err(error) if error.kind() != ErrorKind::UnexpectedEof => return Err(cannot_read(path, &error)),
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// Of a file of ours or a skill's. None if it cannot be read.
pub fn digest(path: &Path) -> Option<Digest> {
    read(path, limits::OWN_FILE).ok()?.map(|(bytes, _)| Digest::of(bytes))
}
