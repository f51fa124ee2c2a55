//! Why a value could not be read.

/// The result of reading a field.
pub(crate) type Read<T> = Result<T, Box<Gap>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The value is there and is wrong.
    Malformed,
    /// The input does not hold the value.
    Unknown,
}

/// A gap is a field that is malformed or a fact that is unknown, with what would settle it.
#[derive(Clone, Debug)]
pub(crate) struct Gap {
    pub(crate) cause: Cause,
    pub(crate) pointer: String,
    pub(crate) message: String,
    pub(crate) remedy: String,
}

impl Gap {
    pub(crate) fn unknown(message: impl Into<String>, remedy: impl Into<String>) -> Box<Self> {
        Box::new(Self { cause: Cause::Unknown, pointer: String::new(), message: message.into(), remedy: remedy.into() })
    }

    /// The same gap, as the reason why something else is in doubt.
    pub(crate) fn explaining(&self, doubt: &str) -> Self {
        Self { message: format!("{doubt}: {}", self.message), ..self.clone() }
    }

    pub(crate) fn at(mut self: Box<Self>, pointer: String) -> Box<Self> {
        self.pointer = pointer;
        self
    }
}
