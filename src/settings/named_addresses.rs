//! Addresses under the names that the policy gives them, for messages.

use std::fmt;

use super::Field;
use crate::values::Addresses;
use crate::values::text::listing;

/// Past this many blocks, a message describes a set of addresses and does not list it.
const MOST_BLOCKS: usize = 4;

/// A setting's addresses, with each of its words: a network by its name, or a block.
#[derive(Default)]
pub(crate) struct NamedAddresses {
    pub(crate) all: Addresses,
    words: Vec<Word>,
}

pub(crate) struct Word {
    network: Option<String>,
    addresses: Addresses,
}

/// As `vpc (10.0.0.0/16)`.
impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.network {
            Some(name) => write!(formatter, "{name} ({})", self.addresses),
            None => self.addresses.fmt(formatter),
        }
    }
}

impl NamedAddresses {
    pub(crate) fn read<'p>(fields: impl IntoIterator<Item = Field<'p>>) -> Self {
        Self::of_words(fields.into_iter().flat_map(Field::words))
    }

    /// Each word comes with the field that holds it.
    pub(crate) fn of_words<'p>(words: impl IntoIterator<Item = (Field<'p>, String)>) -> Self {
        let word = |(item, text): (Field, String)| Word {
            addresses: item.address(&text),
            network: item.resolver.has_network(&text).then_some(text),
        };
        let words: Vec<_> = words.into_iter().map(word).collect();
        Self { all: words.iter().flat_map(|word| word.addresses.iter()).collect(), words }
    }

    pub(crate) fn words(&self) -> &[Word] {
        &self.words
    }

    fn meeting<'s>(&'s self, addresses: &'s Addresses) -> impl Iterator<Item = &'s Word> {
        self.words.iter().filter(|word| word.addresses.overlaps(addresses))
    }

    /// The words that share an address with these, as a list in a sentence.
    pub(crate) fn met_by(&self, addresses: &Addresses) -> Option<String> {
        self.all.overlaps(addresses).then(|| listing(self.meeting(addresses)))
    }

    /// The names of the networks that share an address with these.
    pub(crate) fn networks_met_by<'s>(&'s self, addresses: &'s Addresses) -> impl Iterator<Item = &'s str> {
        self.meeting(addresses).filter_map(|word| word.network.as_deref())
    }

    /// The blocks of a set, if they are few enough to read.
    pub(crate) fn if_few(addresses: &Addresses) -> Option<String> {
        addresses.blocks().nth(MOST_BLOCKS).is_none().then(|| addresses.to_string())
    }
}

impl fmt::Display for NamedAddresses {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&listing(&self.words))
    }
}
