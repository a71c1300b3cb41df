//! Joins the data, the script and the style into one file.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

const MOST_BYTES: usize = 10_000_000;

macro_rules! page_files {
    ($($name:literal,)*) => { [$(include_str!(concat!("page/", $name))),*] };
}

/// Each comes after those that it imports.
const MODULES: &[&str] = &page_files![
    "data.js",
    "dom.js",
    "format.js",
    "state.js",
    "search.js",
    "query.js",
    "sources.js",
    "labels.js",
    "widgets.js",
    "filters.js",
    "hangs.js",
    "headline.js",
    "notices.js",
    "place.js",
    "time.js",
    "views/about.js",
    "views/breakdown.js",
    "views/chains.js",
    "views/gain.js",
    "views/findings.js",
    "views/flame-folds.js",
    "views/flame-layout.js",
    "views/flames.js",
    "views/lengths.js",
    "views/profiles.js",
    "views/timeline.js",
    "main.js",
];

/// The modules as one, since a page can import only from a URL. So no two of them may declare the same name.
fn script() -> String {
    let (mut script, mut lines) = (String::new(), MODULES.iter().flat_map(|module| module.lines()));
    while let Some(line) = lines.next() {
        if !line.starts_with("import ") {
            script.extend([line.strip_prefix("export ").unwrap_or(line), "\n"]);
        } else if !line.ends_with(';') {
            lines.find(|line| line.ends_with(';'));
        }
    }
    script
}

fn without_data() -> String {
    include_str!("page/index.html")
        .replace("/* style */", include_str!("page/style.css"))
        .replace("/* script */", &script())
}

/// How many bytes of data fit into a page.
pub fn room() -> usize {
    (MOST_BYTES - without_data().len()) / 4 * 3
}

/// The data is in Base64, so nothing from the traced program ever reaches the HTML parser.
pub fn write(data: &[u8], out: &mut dyn Write) -> io::Result<()> {
    out.write_all(without_data().replacen("/* data */", &STANDARD.encode(data), 1).as_bytes())
}
