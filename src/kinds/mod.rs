//! The kinds that fleetgate knows: one table of them, and one reader for each.
//!
//! A reader turns a kind's fields into the views that checks judge. It applies the API server's defaults, and reads
//! only what is asked for. What a controller makes of annotations is in `controllers`.

mod annotations;
mod certificate;
mod cluster_scoped;
mod controllers;
mod defaults;
pub(crate) mod defined_scope;
pub(crate) mod destination_rule;
mod gateway_api;
mod ingress;
mod istio;
mod kind;
mod mentions;
pub(crate) mod network;
pub(crate) mod node_pool;
mod object;
mod openshift;
mod ports;
pub(crate) mod service;
mod table;
pub(crate) mod traefik;
pub(crate) mod workload;

pub(crate) use annotations::entry_text;
pub(crate) use controllers::{acts_on_annotation, cert_manager::CLUSTER_ISSUER};
pub(crate) use ingress::{DefaultClass, DefinedClass};
pub(crate) use kind::Kind;
pub(crate) use object::{Object, ObjectId, Place};
pub(crate) use table::{KINDS, KnownKind, View};
