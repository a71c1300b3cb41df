//! Provides the agent that the command carries, as `agent.so` in `OUT_DIR`. It is empty if there is none.
//!
//! `EVTRACE_AGENT` names an agent that has been built for the same target, or is empty for none. Without that variable,
//! a release build makes the agent itself. Cargo cannot yet depend on a shared library, so that takes a second cargo.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=EVTRACE_AGENT");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let is_supported = env::var("CARGO_CFG_TARGET_OS")? == "linux"
        && ["x86_64", "aarch64"].contains(&env::var("CARGO_CFG_TARGET_ARCH")?.as_str());
    let agent = match env::var_os("EVTRACE_AGENT") {
        Some(named) if named.is_empty() => None,
        Some(named) => {
            println!("cargo::rerun-if-changed={}", named.display());
            Some(named.into())
        }
        None if is_supported && env::var("PROFILE")? == "release" => build(&out)?,
        None => None,
    };
    let read = |path: PathBuf| fs::read(&path).map_err(|error| format!("{}: {error}", path.display()));
    Ok(fs::write(out.join("agent.so"), agent.map(read).transpose()?.unwrap_or_default())?)
}

/// `None` if there is no JDK. Reading traces needs none, so the command is built all the same.
fn build(out: &Path) -> Result<Option<PathBuf>> {
    for source in
        ["../agent", "../classfile", "../format", "../natives", "../runtime", "../../java", "../../Cargo.lock"]
    {
        println!("cargo::rerun-if-changed={source}");
    }
    println!("cargo::rerun-if-env-changed=JAVA_HOME");
    let (target, folder) = (env::var("TARGET")?, out.join("agent"));
    // `cargo install --git` does not read .cargo/config.toml. And musl links statically unless it is told not to.
    let given = env::var("CARGO_ENCODED_RUSTFLAGS")?;
    let own = ["-Cforce-frame-pointers=yes", "-Ctarget-feature=-crt-static"];
    let mut flags = Vec::from_iter(given.split('\x1f').filter(|flag| !flag.is_empty()).chain(own).map(String::from));
    flags.extend(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));

    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.args(["build", "--release", "--locked", "--package", "evtrace-agent", "--target", &target, "--target-dir"]);
    cargo.arg(&folder).env("CARGO_BUILD_BUILD_DIR", &folder).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    let output = cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        return Ok(Some(folder.join(target).join("release/libevtrace_agent.so")));
    }
    eprintln!("{complaint}");
    if !complaint.contains("the agent needs the javac") {
        return Err("the agent could not be built; set EVTRACE_AGENT= to build a command without one".into());
    }
    println!("cargo::warning=there is no JDK 17 or later, so this evtrace carries no agent");
    Ok(None)
}
