//! The `unplan` binary.

// Records are many small strings, and the system's allocator takes a sixth of a run over plans.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    unplan::cli::main()
}
