//! The `x-` keys, which label a run and mean nothing to the tracer.

use super::{ConfigError, syntax};

/// Each chunk repeats them.
const MOST_LABELS: usize = 256;

pub(super) fn is_label(key: &str) -> bool {
    key.starts_with("x-")
}

/// Adds a label, or gives it another value.
pub(super) fn set(labels: &mut Vec<(String, String)>, key: String, value: &str) -> Result<(), ConfigError> {
    labels.retain(|(known, _)| *known != key);
    labels.push((key, value.into()));
    match labels.len() {
        ..=MOST_LABELS => Ok(()),
        _ => Err(ConfigError(format!("there are more than {MOST_LABELS} x- keys"))),
    }
}

/// The list of the launch, with the labels of a later list in place of its own. Each setting is as it was given.
pub(crate) fn with_labels_of(launch: &str, later: &str) -> String {
    let [earlier, mut labels] = [launch, later].map(|list| syntax::settings(list).unwrap_or_default());
    labels.retain(|setting| is_label(&setting.key));
    if labels.is_empty() {
        return launch.into();
    }
    let kept = earlier.iter().filter(|setting| labels.iter().all(|label| label.key != setting.key));
    Vec::from_iter(kept.chain(&labels).map(|setting| setting.given)).join(",")
}
