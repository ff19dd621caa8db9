//! The scheduler in a simulated world: a virtual clock, scripted workers, and a store in memory.

mod books;
mod disputes;
mod policies;
mod reference;
mod schedules;
mod shards;
mod solving;
mod teams;
mod urgency;
mod worker;
mod world;
