//! What an object does, in words that belong to no kind. Checks read these views, and `kinds` fills them.
//!
//! Each part keeps the node that it came from, so that a finding can point at it. A part that cannot be read is a
//! gap in its own place, and hides no other part.

mod exposure;
mod family;
mod issuance;
mod pods;
mod serving;
mod site;
mod traffic;

pub(crate) use exposure::{Body, Controllers, Exposure, ExposureReader, Mention};
pub(crate) use family::{Families, Family};
pub(crate) use issuance::{Conflict, Issuance, IssuerKey, IssuerUse};
pub(crate) use pods::{LabelSelector, PodPeer, PodSet, PodSets};
pub(crate) use serving::{Admitted, ClassForm, Classes, Openness, Parent, Plaintext};
pub(crate) use site::{Holes, Path, PathMatch, Paths, Site};
pub(crate) use traffic::{
    Action, Direction, IpBlock, Listed, Peer, Peers, PortEntry, Traffic, TrafficReader, TrafficRule, read_each,
};
