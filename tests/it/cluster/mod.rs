//! Tests against a real API server.

mod admission;
mod audit;
mod cel;
mod chart;
pub mod exposure;
mod facts;
mod faults;
mod isolation;
pub mod network;
mod teams;
