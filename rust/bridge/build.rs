//! Compiles the C++ half of the bridge into the library, and leaves its header beside that.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    // The same dialect as the JVM's own code.
    cxx_build::bridge("src/ffi.rs")
        .include("include")
        .std("c++14")
        .flag("-fno-exceptions")
        .flag("-fno-rtti")
        .flag("-fno-omit-frame-pointer")
        .compile("evtrace_glue");
    println!("cargo::rerun-if-changed=src/ffi.rs");
    println!("cargo::rerun-if-changed=include");

    // OUT_DIR is <profile>/build/<package>/out, and the library lands in <profile>.
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let header = out.join("cxxbridge/include/evtrace-bridge/src/ffi.rs.h");
    fs::copy(header, out.join("../../../evtrace_bridge.h")).map(drop)
}
