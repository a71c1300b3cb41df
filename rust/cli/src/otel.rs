//! OpenTelemetry's environment variables.

use std::env;

use evtrace_export::otlp::Attributes;
use percent_encoding::percent_decode_str;

use crate::failure::Failure;

/// One that is set. An empty one is not.
pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Variable {
    pub fn named(name: &str) -> Option<Self> {
        let value = env::var_os(name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then(|| Self { name: name.into(), value })
    }

    /// A setting of the exporter: that for profiles, or else that for all signals.
    pub fn of_exporter(setting: &str) -> Option<Self> {
        ["PROFILES_", ""].iter().find_map(|signal| Self::named(&format!("OTEL_EXPORTER_OTLP_{signal}{setting}")))
    }

    pub fn is(&self, word: &str) -> bool {
        self.value.eq_ignore_ascii_case(word)
    }

    /// It does not quote the value, which may be a secret.
    pub fn refuse(&self, problem: &str) -> Failure {
        Failure::Usage(format!("{}: {problem}", self.name))
    }

    /// Reads `key=value,...`, in which `%2C` is a comma.
    pub fn pairs(&self) -> Result<Vec<(String, String)>, Failure> {
        let decode = |text: &str| Some(percent_decode_str(text.trim()).decode_utf8().ok()?.into_owned());
        let pair = |entry: &str| {
            let (key, value) = entry.split_once('=')?;
            decode(key).filter(|key| !key.is_empty()).zip(decode(value))
        };
        let entries = self.value.split(',').filter(|entry| !entry.trim().is_empty());
        entries.map(|entry| pair(entry).ok_or_else(|| self.refuse("write key=value, with commas between"))).collect()
    }
}

/// The attributes of the resource. `host` is the name that the command line gives, if any.
pub fn resource(host: Option<&str>) -> Result<Attributes, Failure> {
    let mut attributes = Attributes::from([("host.name".into(), gethostname::gethostname().to_string_lossy().into())]);
    attributes.extend(Variable::named("OTEL_RESOURCE_ATTRIBUTES").map_or(Ok(Vec::new()), |it| it.pairs())?);
    attributes.extend(Variable::named("OTEL_SERVICE_NAME").map(|it| ("service.name".into(), it.value)));
    attributes.extend(host.map(|host| ("host.name".into(), host.into())));
    Ok(attributes)
}
