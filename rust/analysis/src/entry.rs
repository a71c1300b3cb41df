//! Tells the program's own code from that of servers and libraries, and finds where a stack enters it.

use evtrace_format::{Catalog, Frame, Method, StackId};

use crate::sections::is_lambda;
use crate::{Label, frames};

/// The projects that call a program's code: servers, frameworks, languages and test runners. They are in order.
const CALLERS: [&str; 55] = [
    "akka.",
    "clojure.",
    "com.codahale.",
    "com.google.common.",
    "com.google.inject.",
    "com.ibm.ws.",
    "com.linecorp.armeria.",
    "com.sun.",
    "dev.failsafe.",
    "graphql.",
    "groovy.",
    "io.dropwizard.",
    "io.github.resilience4j.",
    "io.grpc.",
    "io.helidon.",
    "io.javalin.",
    "io.ktor.",
    "io.micrometer.",
    "io.micronaut.",
    "io.netty.",
    "io.opentelemetry.",
    "io.quarkus.",
    "io.reactivex.",
    "io.smallrye.",
    "io.undertow.",
    "io.vertx.",
    "jakarta.",
    "junit.",
    "kotlin.",
    "kotlinx.",
    "net.bytebuddy.",
    "org.apache.camel.",
    "org.apache.catalina.",
    "org.apache.coyote.",
    "org.apache.cxf.",
    "org.apache.jasper.",
    "org.apache.maven.",
    "org.apache.pekko.",
    "org.apache.tomcat.",
    "org.aspectj.",
    "org.codehaus.",
    "org.eclipse.jetty.",
    "org.glassfish.",
    "org.gradle.",
    "org.jboss.",
    "org.junit.",
    "org.quartz.",
    "org.springframework.",
    "org.testng.",
    "org.wildfly.",
    "org.xnio.",
    "picocli.",
    "reactor.",
    "scala.",
    "worker.org.gradle.",
];

/// Parts of the names of the classes that frameworks generate in the program's packages.
const GENERATED: [&str; 7] =
    ["$$", "$Proxy", "$ByteBuddy$", "$quarkusrest", "$Definition$", "_ClientProxy", "_Subclass"];

/// A filter, an interceptor or an aspect calls one of these to hand its request on.
const HANDING_ON: [&str; 3] = ["doFilter", "proceed", "handleRequest"];

/// Each of these has many projects.
const HOSTS: [&str; 4] = ["apache", "eclipse", "github", "google"];

/// The start of a class's package that all of its project shares, as `org.h2` or `org.apache.kafka`.
pub fn project(class: &str) -> &str {
    let mut dots = class.bytes().enumerate().filter(|&(_, byte)| byte == b'.').map(|(at, _)| at);
    let Some(first) = dots.next() else { return "" };
    let end = match dots.next() {
        Some(second) if HOSTS.contains(&&class[first + 1..second]) => dots.next().unwrap_or(second),
        Some(second) if (2..=3).contains(&first) => second,
        _ => first,
    };
    &class[..end]
}

/// Whether a class or member is, or lies within, a package or class.
pub fn is_in(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

/// Whether a class is surely the program's: it is in a package that the user gave, or else in the main class's project.
pub fn is_programs(class: &str, catalog: &Catalog) -> bool {
    if !catalog.own_packages().is_empty() {
        return catalog.own_packages().iter().any(|package| is_in(class, package));
    }
    let main = catalog.process(catalog.current_process()).map(|process| project(&process.program));
    [Some(""), main].contains(&Some(project(class))) && may_be_programs(class)
}

fn may_be_programs(class: &str) -> bool {
    let is_sample = || [".samples.", ".examples."].iter().any(|package| class.contains(package));
    let nearest = CALLERS[..CALLERS.partition_point(|&package| package <= class)].last();
    !frames::is_of_jdk(class) && (nearest.is_none_or(|package| !class.starts_with(package)) || is_sample())
}

/// The outermost method of the program's own that does more than pass a call on.
pub(crate) fn of(stack: StackId, catalog: &Catalog) -> Option<Label> {
    let stack = catalog.stack(stack).filter(|stack| !stack.frames.is_empty())?;
    let method = |frame: &Frame| Some((frame.method, catalog.method(frame.method)?));
    let methods = Vec::from_iter(stack.frames.iter().rev().filter_map(method));
    if let Some(label) = Label::stand_in(methods.first()?.1) {
        return Some(label);
    }
    let is_sure = !catalog.own_packages().is_empty() || methods.iter().any(|(_, it)| is_programs(&it.class, catalog));
    let is_own =
        |Method { class, .. }: &Method| if is_sure { is_programs(class, catalog) } else { may_be_programs(class) };
    let is_generated = |method: &Method| GENERATED.iter().any(|part| method.class.contains(part)) && !is_lambda(method);
    let own = Vec::from_iter((0..methods.len()).filter(|&at| is_own(methods[at].1) && !is_generated(methods[at].1)));
    let passes_on = |at: usize| {
        let (method, callee) = (methods[at].1, methods[at..].iter().map(|it| it.1).find(|it| !is_own(it)));
        let is_frameworks = |callee: &Method| !frames::is_of_jdk(&callee.class) && !may_be_programs(&callee.class);
        is_lambda(method)
            || callee.is_some_and(|it| HANDING_ON.contains(&&*it.name) || method.name == "main" && is_frameworks(it))
    };
    Some(match own.iter().find(|&&at| !passes_on(at)).or(own.last()) {
        _ if stack.truncated && own.first().is_none_or(|&at| at == 0) => Label::Truncated,
        Some(&at) => Label::method(methods[at].0, catalog),
        None => Label::NoCaller,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_is_the_start_of_its_packages() {
        let classes =
            ["org.h2.mvstore.MVMap", "org.apache.kafka.common.Utils", "kafka.log.Log", "org.h2.Driver", "Shop"];
        assert_eq!(classes.map(project), ["org.h2", "org.apache.kafka", "kafka", "org.h2", ""]);
        assert_eq!(["org.apache.Tool", "io.Tool", "a.b.C"].map(project), ["org.apache", "io", "a"]);
    }

    #[test]
    fn each_caller_is_found() {
        assert!(CALLERS.iter().all(|package| !may_be_programs(&format!("{package}z.Z"))));
        assert!(["a.A", "kotlinz.A", "org.junit.samples.A", "z.Z"].into_iter().all(may_be_programs));
    }
}
