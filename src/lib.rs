//! The `fleetgate` command. This crate offers no Rust API: see the manual for the command line.

mod budget;
#[cfg(test)]
mod cases;
mod checks;
mod cli;
mod cluster;
mod document;
mod engine;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod kinds;
mod loading;
mod manifests;
mod model;
mod offline;
mod policy;
#[cfg(test)]
mod properties;
mod reach;
mod rendering;
mod report;
mod settings;
mod values;
mod views;
mod webhook;
mod yaml;

#[doc(hidden)]
pub use cli::run;
