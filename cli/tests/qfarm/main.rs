//! The program as its users meet it: real processes, on loopback and in temporary folders.

mod access;
mod analysis;
mod board;
mod book;
mod certificates;
mod checks;
mod control;
mod counting;
mod engine;
mod estimates;
mod faults;
mod harness;
mod http;
mod matches;
mod methods;
mod notations;
mod outside_engines;
mod promises;
mod scripted_worker;
mod shards;
mod solving;
mod stores;
mod teams;
mod toy;
mod training;
mod watching;
