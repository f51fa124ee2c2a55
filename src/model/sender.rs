//! Who sends an object, and how.

/// The user who sends a request.
#[derive(Clone, Copy)]
pub(crate) struct User<'a> {
    pub(crate) name: &'a str,
    pub(crate) groups: &'a [&'a str],
}

/// An API server's review. Only some expressions need all of it, so that is read on demand.
pub(crate) trait Review {
    /// Its `request` as JSON, without the two objects.
    fn request_json(&self) -> &str;
}
