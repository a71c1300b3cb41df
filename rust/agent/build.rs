//! Compiles the hooks and `sun.evtracing` for Java 17, and lists the class files for the library to embed.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    build().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=java\ncargo::rerun-if-changed=../../java");
    // A JVM unloads an agent whose attach fails, while threads of an earlier one may still run its code.
    println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let classes = out.join("classes");
    let _ = fs::remove_dir_all(&classes);
    let shared = out.join("shared");
    rename_shared_hooks(&shared)?;
    let patch = format!("java.base=java/base:{}", shared.display());
    // --release hides the JDK's internals, which the hooks need.
    let in_base = ["-source", "17", "-target", "17", "--patch-module", &patch, "-implicit:none"];
    compile(&["java/base", &shared.to_string_lossy()], &in_base, &classes)?;
    compile(&["java/boot", "../../java/sun"], &["--release", "17"], &classes)?;

    let mut list = String::from("&[\n");
    for file in files(&classes, "class")? {
        let name = file.strip_prefix(&classes)?.with_extension("");
        writeln!(list, "    (c{name:?}, include_bytes!({file:?})),")?;
    }
    Ok(fs::write(out.join("classes.rs"), list + "]")?)
}

/// A patched JDK has a `LockHooks` of its own. The agent's goes where it can reach the insides of the synchronizers.
fn rename_shared_hooks(root: &Path) -> Result<()> {
    let rename = |text: &str| {
        text.replace("package jdk.internal.vm;", "package java.util.concurrent.locks;")
            .replace("LockHooks", "EvtraceHooks")
            .replace("LockFields", "EvtraceFields")
            .replace("PoolHooks", "EvtracePools")
    };
    let package = root.join("java/util/concurrent/locks");
    fs::create_dir_all(&package)?;
    for file in ["LockHooks.java", "PoolHooks.java"] {
        let source = fs::read_to_string(Path::new("../../java/jdk/internal/vm").join(file))?;
        fs::write(package.join(rename(file)), rename(&source))?;
    }
    Ok(())
}

fn compile(folders: &[&str], options: &[&str], classes: &Path) -> Result<()> {
    let in_home = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/javac")).filter(|path| path.exists());
    let mut javac = Command::new(in_home.unwrap_or("javac".into()));
    javac.args(["-Xlint:all,-options", "-Werror", "-encoding", "UTF-8"]).args(options);
    for folder in folders {
        javac.args(files(Path::new(folder), "java")?);
    }
    match javac.arg("-d").arg(classes).status() {
        Ok(status) if status.success() => Ok(()),
        _ => Err("the agent needs the javac of a JDK 17 or later, in JAVA_HOME or on the PATH".into()),
    }
}

fn files(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path, extension)?);
        } else if path.extension().is_some_and(|own| own == extension) {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
