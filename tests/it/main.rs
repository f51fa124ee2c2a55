//! Tests of the built command. One crate, so that it links once.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, unreachable_pub)]

mod action;
mod cases;
mod checks;
mod client;
mod cluster;
mod commands;
mod corpus;
mod cost;
mod expressions;
mod fix;
mod formats;
mod kubectl;
mod manual;
mod policy;
mod project;
mod reach;
mod rendering;
mod repositories;
mod saving;
mod scenarios;
mod server;
mod support;
mod terraform;
