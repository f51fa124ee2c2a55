//! The top-level setting that shows the rules the siblings of the primary kinds.

use crate::settings::{Field, Form, Resolver, Setting};
use crate::views::{Families, Family};

const NAMES: [&str; Family::ALL.len()] = {
    let mut names = [""; Family::ALL.len()];
    let mut at = 0;
    while at < names.len() {
        names[at] = Family::ALL[at].name();
        at += 1;
    }
    names
};

pub(crate) const COVERS: Setting = Setting::new(
    "covers",
    Form::Either(&[Form::ListOf(&Form::Choice(&NAMES)), Form::Choice(&NAMES)]),
    "The families of kinds that the rules judge beside the primary ones.",
);

pub(crate) fn covers<'p>(resolver: &'p Resolver<'p>) -> Families {
    let names = resolver.top_level().get(&COVERS).into_iter().flat_map(Field::items);
    names.filter_map(|name| Family::named(&name.literal())).collect()
}
