//! Puts new content in a file's place in one step, so that a reader or a crash sees the old bytes or the new.

use std::ffi::OsString;
use std::fs::Metadata;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::files;

use crate::model::{Error, Result};

/// Who may read a file that we write.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    OwnerOnly,
    /// Whatever the umask allows, for files that get committed.
    Umask,
    /// The mode and owner of the file that it replaces.
    Like(&'a Metadata),
}

/// New content that is on disk beside its destination, and is deleted unless committed.
pub struct Staged {
    file: NamedTempFile,
    destination: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// How the names of temporary things for `path` begin.
pub fn temporary_prefix(path: &Path) -> OsString {
    let mut prefix = OsString::from(".");
    prefix.push(path.file_name().unwrap_or_default());
    prefix.push(".trueup-tmp-");
    prefix
}

pub fn stage(destination: &Path, pieces: &[&[u8]], access: Access<'_>) -> io::Result<Staged> {
    let prefix = temporary_prefix(destination);
    let mut builder = tempfile::Builder::new();
    builder.prefix(&prefix);
    #[cfg(unix)]
    if matches!(access, Access::Umask) {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let file = builder.tempfile_in(folder_of(destination))?;
    let mut writer = BufWriter::new(file.as_file());
    pieces.iter().try_for_each(|piece| writer.write_all(piece))?;
    writer.into_inner()?;
    if let Access::Like(old) = access {
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            let new = file.as_file().metadata()?;
            if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
                std::os::unix::fs::fchown(file.as_file(), Some(old.uid()), Some(old.gid()))?;
            }
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    Ok(Staged { file, destination: destination.to_owned() })
}

impl Staged {
    /// Gives the content its name. [`sync_folder_of`] then makes that last.
    pub fn commit(self) -> io::Result<()> {
        self.file.persist(&self.destination)?;
        Ok(())
    }
}

/// Makes a change of name in the path's folder survive a power cut.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    if cfg!(unix) { fs_err::File::open(folder_of(path))?.sync_all() } else { Ok(()) }
}

pub fn write(destination: &Path, pieces: &[&[u8]], access: Access<'_>) -> io::Result<()> {
    stage(destination, pieces, access)?.commit()?;
    sync_folder_of(destination)
}

/// Deletes what interrupted writes left behind in a folder.
pub fn remove_leftovers(folder: &Path) -> io::Result<()> {
    remove_named(folder, |name| name.starts_with('.') && name.contains(".trueup-tmp-"))
}

/// Deletes what interrupted writes of this one path left behind.
pub fn remove_leftovers_of(path: &Path) -> io::Result<()> {
    let prefix = temporary_prefix(path);
    remove_named(folder_of(path), |name| name.starts_with(&*prefix.to_string_lossy()))
}

fn remove_named(folder: &Path, is_leftover: impl Fn(&str) -> bool) -> io::Result<()> {
    for entry in folder.read_dir().into_iter().flatten() {
        let entry = entry?;
        if is_leftover(&entry.file_name().to_string_lossy()) {
            super::tree::remove(&entry.path())?;
        }
    }
    Ok(())
}

pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let in_context = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", folder.display()));
    builder.recursive(true).create(folder).map_err(in_context)
}

/// The folders, outermost first, that would have to be made for `folder` to exist.
pub fn missing_folders(folder: &Path) -> Vec<PathBuf> {
    let missing = folder.ancestors().take_while(|ancestor| !super::files::exists(ancestor));
    let mut missing: Vec<PathBuf> = missing.map(Path::to_owned).collect();
    missing.reverse();
    missing
}

/// Whether this user may change the file, or add to the folder. Even for root, a missing write bit says no.
pub fn is_writable(path: &Path) -> bool {
    let has_write_bit = path.metadata().is_ok_and(|metadata| !metadata.permissions().readonly());
    #[cfg(unix)]
    return has_write_bit && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    // On Windows, the read-only attribute of a folder only marks it as customised.
    #[cfg(not(unix))]
    (has_write_bit || path.is_dir())
}

/// For a file that means nothing after a power cut.
pub fn write_unsynced(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    Ok(file.persist(path).map(drop)?)
}

/// Output has no backup, so it may replace only earlier output, which has all of `marks` near its start.
pub fn check_output_place(path: &Path, what: &str, marks: &[&str]) -> Result<()> {
    let Some((file, _)) = files::open(path)? else { return Ok(()) };
    let mut start = Vec::new();
    file.take(4096).read_to_end(&mut start).map_err(|error| files::cannot_read(path, &error))?;
    let start = String::from_utf8_lossy_owned(start);
    if start.trim().is_empty() || marks.iter().all(|mark| start.contains(mark)) {
        return Ok(());
    }
    let error = Error::new(format!("the {what} would replace this file, which is no {what} of trueup's"));
    Err(error.hint("choose another name, or delete the file first").in_file(path))
}
