//! Tests of behaviour, in one binary so that they link once.

mod as_saved;
mod commands;
mod crashes;
mod docs;
mod engine;
mod exclusions;
mod exports;
mod fuzz;
mod hits;
mod maude;
mod mle;
mod overwrite;
mod pty;
mod quality;
mod reads;
mod real_data;
mod released;
mod screen;
mod shared_project;
mod simulation;
mod slurm;
mod soak;
mod support;
mod terminal;
