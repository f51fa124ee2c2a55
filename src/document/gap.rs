//! Why a value could not be read.

use crate::budget;

/// The result of reading a field.
pub(crate) type Read<T> = Result<T, Box<Gap>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The value is there and is wrong.
    Malformed,
    /// The input does not hold the value.
    Unknown,
    /// The value is known not to be there, and a setting needs it.
    Absent,
}

/// A gap is a field that is malformed or a fact that is unknown, with what would settle it.
#[derive(Debug)]
pub(crate) struct Gap {
    pub(crate) cause: Cause,
    pub(crate) pointer: String,
    pub(crate) message: String,
    pub(crate) remedy: String,
}

impl Clone for Gap {
    fn clone(&self) -> Self {
        *Self::new(self.cause, self.message.clone(), self.remedy.clone()).at(self.pointer.clone())
    }
}

impl Gap {
    pub(super) fn new(cause: Cause, message: String, remedy: String) -> Box<Self> {
        budget::hold(size_of::<Self>() + message.capacity() + remedy.capacity());
        Box::new(Self { cause, pointer: String::new(), message, remedy })
    }

    pub(crate) fn unknown(message: impl Into<String>, remedy: impl Into<String>) -> Box<Self> {
        Self::new(Cause::Unknown, message.into(), remedy.into())
    }

    pub(crate) fn absent(message: impl Into<String>, remedy: impl Into<String>) -> Box<Self> {
        Self::new(Cause::Absent, message.into(), remedy.into())
    }

    /// The same gap, as the reason why something else is in doubt.
    pub(crate) fn explaining(&self, doubt: &str) -> Self {
        Self { message: format!("{doubt}: {}", self.message), ..self.clone() }
    }

    pub(crate) fn at(mut self: Box<Self>, pointer: String) -> Box<Self> {
        budget::hold(pointer.capacity());
        self.pointer = pointer;
        self
    }
}
