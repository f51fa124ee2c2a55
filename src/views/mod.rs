//! What an object does, in words that belong to no kind. Checks read these views, and `kinds` fills them.
//!
//! Each part keeps the node that it came from, so that a finding can point at it. A part that cannot be read is a
//! gap in its own place, and hides no other part.

mod denials;
mod exposure;
mod family;
mod issuance;
mod peers;
mod pods;
mod rules;
mod selection;
mod serving;
mod site;
mod traffic;

pub(crate) use denials::{Denial, Denials};
pub(crate) use exposure::{Body, Controllers, Exposure, ExposureReader, Mention};
pub(crate) use family::{Families, Family};
pub(crate) use issuance::{Conflict, Issuance, IssuerKey, IssuerUse};
pub(crate) use peers::{BlockLimit, Indirect, IpBlock, Peer, Peers, Sets};
pub(crate) use pods::{LabelSelector, PodPeer, PodSet, PodSets};
pub(crate) use rules::{Action, Listed, Narrowing, PortEntry, TrafficRule, read_each};
pub(crate) use selection::{Answer, Formula, Label, LabelValue, Selection, Test};
pub(crate) use serving::{Admitted, ClassForm, Classes, Openness, Parent, Plaintext};
pub(crate) use site::{Holes, Path, PathMatch, Paths, Site};
pub(crate) use traffic::{Direction, Opening, Rank, Section, Sections, Traffic, TrafficReader};
