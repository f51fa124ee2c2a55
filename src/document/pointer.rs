//! JSON pointers (RFC 6901), and the field paths that people read.

use std::borrow::Cow;
use std::fmt::Write;

use json_patch::jsonptr::Token;

pub(crate) fn join(parent: &str, key: &str) -> String {
    let mut pointer = parent.to_owned();
    push(&mut pointer, key);
    pointer
}

pub(super) fn push(pointer: &mut String, key: &str) {
    pointer.push('/');
    pointer.push_str(Token::new(key).encoded());
}

pub(crate) fn steps(pointer: &str) -> impl DoubleEndedIterator<Item = Cow<'_, str>> {
    let steps = pointer.strip_prefix('/').map(|rest| rest.split('/'));
    steps.into_iter().flatten().map(|step| match Token::from_encoded(step) {
        Ok(token) if step.contains('~') => Cow::Owned(token.decoded().into_owned()),
        _ => Cow::Borrowed(step),
    })
}

pub(crate) fn is_within(pointer: &str, ancestor: &str) -> bool {
    pointer.strip_prefix(ancestor).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub(crate) fn with_ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| pointer.rsplit_once('/').map(|(parent, _)| parent))
}

/// `/spec/rules/0/host` becomes `spec.rules[0].host`.
pub(crate) fn field_path(pointer: &str) -> String {
    let mut path = String::with_capacity(pointer.len() + 8);
    for step in steps(pointer) {
        let is_index = !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_digit());
        let is_word = !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_index {
            path.extend(["[", &step, "]"]);
        } else if is_word {
            path.extend([if path.is_empty() { "" } else { "." }, &step]);
        } else {
            // Writing into a string cannot fail.
            let _ = write!(path, "[{step:?}]");
        }
    }
    if path.is_empty() { "the object".to_owned() } else { path }
}
