//! The text of one input.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Built;

const LARGEST_FILE: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
    #[error("is larger than 256 MiB; split it")]
    TooLarge,
    #[error("is not UTF-8, or UTF-16 with a byte order mark; save it as UTF-8")]
    Encoding,
    #[error("is encrypted with git-crypt; unlock the repository")]
    Encrypted,
}

/// Where an input's text was read from.
#[derive(Clone)]
pub(crate) enum Origin {
    /// `absolute` has no `.` or `..`; `relative` starts at the folder that was walked.
    File { absolute: PathBuf, relative: PathBuf, is_named: bool },
    /// Standard input.
    Stream,
    /// Text from inside another file, such as an object in a test case.
    Inline,
    /// A page of a list from an API server.
    Cluster,
    /// One object that `--render` has made, as JSON. The file's name is that of its base or its template.
    Built(Arc<Built>),
}

/// The text of a file, of standard input or of a page from a cluster.
#[derive(Clone)]
pub(crate) struct SourceFile {
    /// As reports show it.
    pub(crate) name: Arc<str>,
    pub(crate) origin: Origin,
    pub(crate) text: String,
    /// The encoding that its byte order mark names.
    mark: Option<&'static Encoding>,
}

impl SourceFile {
    pub(crate) fn new(name: &str, origin: Origin, text: String) -> Self {
        Self { name: name.into(), origin, text, mark: None }
    }

    pub(super) fn decode(name: &str, origin: Origin, reader: impl Read, size_hint: u64) -> Result<Self, ReadError> {
        if size_hint > LARGEST_FILE {
            return Err(ReadError::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size_hint as usize + 1);
        if reader.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            return Err(ReadError::TooLarge);
        }
        match UTF_8.decode(&bytes) {
            _ if bytes.starts_with(b"\0GITCRYPT") => Err(ReadError::Encrypted),
            (text, _, false) if !text.contains('\0') => Ok(Self {
                mark: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
                ..Self::new(name, origin, text.into_owned())
            }),
            _ => Err(ReadError::Encoding),
        }
    }

    pub(super) fn open(name: &str, origin: Origin, path: &Path) -> Result<Self, ReadError> {
        let file = std::fs::File::open(path)?;
        let size = file.metadata()?.len();
        Self::decode(name, origin, file, size)
    }

    /// Other text, in this file's encoding.
    pub(super) fn encode(&self, text: &str) -> Vec<u8> {
        let marked = || format!("\u{feff}{text}");
        match self.mark {
            None => text.into(),
            Some(mark) if mark == UTF_16LE => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Some(mark) if mark == UTF_16BE => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Some(_) => marked().into(),
        }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        if let Origin::File { absolute, .. } = &self.origin { Some(absolute) } else { None }
    }

    pub(crate) fn built(&self) -> Option<&Built> {
        if let Origin::Built(built) = &self.origin { Some(built) } else { None }
    }

    /// What the user pointed at must be understood; what a walk came across may be something else.
    pub(crate) fn is_named(&self) -> bool {
        !matches!(self.origin, Origin::File { is_named: false, .. })
    }
}

/// The text of a file's bytes.
pub(crate) fn decoded(bytes: &[u8]) -> Result<String, ReadError> {
    SourceFile::decode("", Origin::Inline, bytes, bytes.len() as u64).map(|file| file.text)
}

pub(crate) fn read_text(path: &Path) -> Result<String, ReadError> {
    SourceFile::open("", Origin::Inline, path).map(|file| file.text)
}
