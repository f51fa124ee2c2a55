//! Sets of ports across the three protocols.

use std::collections::BTreeMap;
use std::fmt;

use super::text::listing;
use super::{Ranges, Shared};
use crate::budget;

/// A set of ports. A port is `protocol << 17 | number`. Number 0 stands for the named ports that a policy lists.
pub(crate) type Ports = Ranges<u32>;

const LAST: u32 = 65_535;
/// One point stands for ICMP and every other protocol that has no ports. No list of a policy holds it.
const PORTLESS: u32 = 3 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Protocol {
    Tcp,
    Udp,
    Sctp,
}

impl Protocol {
    pub(crate) const ALL: [Self; 3] = [Self::Tcp, Self::Udp, Self::Sctp];

    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|protocol| protocol.name() == text)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
            Self::Sctp => "SCTP",
        }
    }

    fn port(self, number: u32) -> u32 {
        (self as u32) << 17 | number
    }

    /// Every port is also every named port.
    pub(crate) fn range(self, low: u16, high: u16) -> Ports {
        let low = if (low, high) == (1, u16::MAX) { 0 } else { low };
        Ports::between(self.port(low.into()), self.port(high.into()))
    }

    pub(crate) fn every_port(self) -> Ports {
        self.range(1, u16::MAX)
    }
}

impl Ports {
    pub(crate) fn all() -> Self {
        Protocol::ALL.iter().map(|protocol| (protocol.port(0), protocol.port(LAST))).collect()
    }

    pub(crate) fn portless() -> Self {
        Self::between(PORTLESS, PORTLESS)
    }

    /// Every port, and the protocols that have none.
    pub(crate) fn of_any_protocol() -> Self {
        Self::all().union(&Self::portless())
    }

    /// The ports that have a number.
    pub(crate) fn numbered(&self) -> Self {
        self.iter().map(|(low, high)| (if low & LAST == 0 { low + 1 } else { low }, high)).collect()
    }

    /// The named ports that a policy lists, of those protocols that it has whole.
    pub(crate) fn listed_names(&self) -> Self {
        self.iter().filter(|(low, _)| low & LAST == 0).map(|(low, _)| (low, low)).collect()
    }

    /// The named ports that it has only as what a denial left of a whole protocol. No exception could list those.
    pub(crate) fn stray_names(&self) -> Self {
        let is_stray = |(low, high): &(u32, u32)| low & LAST == 0 && (1..LAST).contains(&(high & LAST));
        // A protocol's names come first, and a long list has few protocols.
        let firsts = Protocol::ALL.iter().filter_map(|protocol| self.range_holding(protocol.port(0)));
        firsts.filter(is_stray).map(|(low, _)| (low, low)).collect()
    }

    /// `443`, `8000-8100` or `53/UDP`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (numbers, protocol) = text.split_once('/').unwrap_or((text, "TCP"));
        let (low, high) = numbers.split_once('-').unwrap_or((numbers, numbers));
        let (low, high) = (low.trim().parse::<u16>().ok()?, high.trim().parse::<u16>().ok()?);
        let protocol = Protocol::parse(&protocol.trim().to_ascii_uppercase())?;
        (1 <= low && low <= high).then(|| protocol.range(low, high))
    }

    /// Each range as a policy writes it.
    pub(crate) fn spelled(&self) -> impl Iterator<Item = String> + '_ {
        self.iter().map(|(low, high)| {
            let protocol = Protocol::ALL.get(low as usize >> 17).map_or("", |protocol| protocol.name());
            match ((low & LAST).max(1), high & LAST) {
                _ if low == PORTLESS => "a protocol with no ports".to_owned(),
                (_, 0) => format!("a named {protocol} port"),
                (low, high) if low == high => format!("{low}/{protocol}"),
                (low, high) => format!("{low}-{high}/{protocol}"),
            }
        })
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let is_all = self.range_count() >= Protocol::ALL.len() && self.numbered() == Self::all().numbered();
        formatter.write_str(&if is_all { "every port".to_owned() } else { listing(self.spelled()) })
    }
}

/// The ports that an object opens, where some may be guesses: a named port, say, may be any port of its protocol.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OpenPorts {
    /// Every port that may be open.
    pub(crate) possible: Ports,
    guesses: Option<Shared<Guesses>>,
}

/// Which of the possible ports are certain, and which only follow from some text.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Guesses {
    certain: Ports,
    by_text: BTreeMap<String, Ports>,
}

impl From<Ports> for OpenPorts {
    fn from(possible: Ports) -> Self {
        Self { possible, guesses: None }
    }
}

/// Each part comes with the text that it is guessed from, unless it is certain.
impl<'t> FromIterator<(Option<&'t str>, Ports)> for OpenPorts {
    fn from_iter<I: IntoIterator<Item = (Option<&'t str>, Ports)>>(parts: I) -> Self {
        let (mut certain, mut by_text) = (Vec::new(), BTreeMap::<String, Ports>::new());
        for (guess, ports) in parts {
            match guess {
                None => certain.extend(ports.iter()),
                Some(text) => {
                    budget::hold(160 + text.len());
                    let guessed = by_text.entry(text.to_owned()).or_default();
                    *guessed = guessed.union(&ports);
                }
            }
        }
        let certain = Ports::from_iter(certain);
        if by_text.is_empty() {
            return certain.into();
        }
        let possible = certain.iter().chain(by_text.values().flat_map(Ports::iter)).collect();
        Self { possible, guesses: Some(Guesses { certain, by_text }.into()) }
    }
}

impl OpenPorts {
    pub(crate) fn guessed(text: &str, ports: Ports) -> Self {
        budget::hold(600 + text.len());
        let guesses = Guesses { certain: Ports::default(), by_text: [(text.to_owned(), ports.clone())].into() };
        Self { possible: ports, guesses: Some(guesses.into()) }
    }

    pub(crate) fn within(&self, ports: &Ports) -> Self {
        Self { possible: self.possible.intersection(ports), guesses: self.guesses.clone() }
    }

    pub(crate) fn without(&self, ports: &Ports) -> Self {
        Self { possible: self.possible.without(ports), guesses: self.guesses.clone() }
    }

    /// The certain ports, and then the ports of each guess with its text.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Option<&str>, Ports)> {
        let guessed = self.guesses.iter().flat_map(|guesses| &guesses.by_text);
        let guessed = guessed.map(|(text, ports)| (Some(text.as_str()), self.possible.intersection(ports)));
        std::iter::once((None, self.given(None))).chain(guessed).filter(|(_, ports)| !ports.is_empty())
    }

    /// Whether it opens all that the other does, whatever their guesses turn out to mean.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        let certain = self.given(None);
        other.parts().all(|(guess, ports)| {
            let guessed = self.guesses.as_ref().zip(guess).and_then(|(own, text)| own.by_text.get(text));
            let uncertain = ports.without(&certain);
            uncertain.is_empty()
                || guessed.is_some_and(|guessed| guessed.contains(&uncertain) && self.possible.contains(&uncertain))
        })
    }

    /// The ports that are open for certain, if `guess` means the same here as elsewhere.
    pub(crate) fn given(&self, guess: Option<&str>) -> Ports {
        let Some(guesses) = &self.guesses else { return self.possible.clone() };
        match guess.and_then(|text| guesses.by_text.get(text)) {
            Some(guessed) => self.possible.intersection(&guesses.certain.union(guessed)),
            None => self.possible.intersection(&guesses.certain),
        }
    }
}
