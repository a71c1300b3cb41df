//! One request to a collector, and what its answer means by OTLP's specification.

use std::io::{self, Read, Write};
use std::time::Duration;

use evtrace_export::otlp;
use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::http::{HeaderMap, HeaderValue, Request, Response, Uri, header};
use ureq::{Agent, Body};

use super::settings::Settings;

/// As much of an answer is read.
const ANSWER_BYTES: u64 = 64 << 10;

pub enum Answer {
    /// The request must not be sent again. If the collector has rejected some profiles, or has a warning, there is
    /// their number and its message.
    Taken(Option<(i64, String)>),
    /// It may be sent again, and the collector may have said when.
    Later(String, Option<Duration>),
    /// This request is refused.
    Refused(String),
    /// Any request would be.
    Barred(String),
}

pub struct Collector {
    agent: Agent,
    url: Uri,
    headers: HeaderMap,
    gzips: bool,
}

impl Collector {
    pub fn new(Settings { url, mut headers, timeout, gzips, tls }: Settings) -> Self {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-protobuf"));
        headers.insert("otlp-profiles-development-version", HeaderValue::from_static(otlp::DEVELOPMENT_VERSION));
        if gzips {
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        let config = Agent::config_builder()
            // Profiles and credentials go to the address that was given, and to no other.
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(timeout)
            .user_agent(concat!("evtrace/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls);
        Self { agent: config.build().new_agent(), url, headers, gzips }
    }

    pub fn send(&self, body: &[u8]) -> Answer {
        match self.post(body) {
            Ok(response) => answer(response),
            Err(ureq::Error::Io(error)) if error.get_ref().is_some_and(|cause| cause.is::<rustls::Error>()) => {
                Answer::Barred(format!("TLS failed: {error}"))
            }
            Err(ureq::Error::Io(error)) => Answer::Later(error.to_string(), None),
            Err(ureq::Error::Timeout(_)) => Answer::Later("no answer in time".into(), None),
            Err(error @ (ureq::Error::HostNotFound | ureq::Error::ConnectionFailed)) => {
                Answer::Later(error.to_string(), None)
            }
            Err(error @ ureq::Error::Protocol(_)) => {
                Answer::Barred(format!("this is no receiver of OTLP over HTTP/1.1, whose usual port is 4318 ({error})"))
            }
            Err(error) => Answer::Barred(error.to_string()),
        }
    }

    fn post(&self, body: &[u8]) -> Result<Response<Body>, ureq::Error> {
        let mut request = Request::post(&self.url).body(if self.gzips { gzip(body)? } else { body.into() })?;
        *request.headers_mut() = self.headers.clone();
        self.agent.run(request)
    }
}

fn gzip(body: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(body)?;
    encoder.finish()
}

fn answer(mut response: Response<Body>) -> Answer {
    // The status stands, even if the body is cut short.
    let (status, mut body) = (response.status(), Vec::new());
    let _ = response.body_mut().as_reader().take(ANSWER_BYTES).read_to_end(&mut body);
    let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
    let message = otlp::failure_message(&body).map(|message| format!(": {message:.300}")).unwrap_or_default();
    let reason = format!("{status}{message}");
    match status.as_u16() {
        200..=299 if header(header::CONTENT_TYPE).is_some_and(|it| it.starts_with("text/html")) => {
            Answer::Barred("the answer is a web page, and no collector's".into())
        }
        200..=299 => Answer::Taken(otlp::partial_success(&body)),
        429 | 502..=504 => {
            Answer::Later(reason, header(header::RETRY_AFTER).and_then(|it| delay(it, Timestamp::now())))
        }
        300..=399 => Answer::Barred(format!("{status}, and push follows no redirect")),
        404 => Answer::Barred(format!("{reason}; check the URL, and that the collector has a pipeline for profiles")),
        401 | 403 | 405 | 407 | 415 => Answer::Barred(reason),
        _ => Answer::Refused(reason),
    }
}

/// Reads `Retry-After`, which has seconds or a date.
fn delay(text: &str, now: Timestamp) -> Option<Duration> {
    let until_date = || now.duration_until(DateTimeParser::new().parse_timestamp(text).ok()?).try_into().ok();
    text.trim().parse().ok().map(Duration::from_secs).or_else(until_date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delay_is_in_seconds_or_until_a_date() {
        let texts = ["7", "Thu, 01 Jan 1970 00:02:00 GMT", "Thu, 01 Jan 1970 00:00:01 GMT", "-1", "soon"];
        let delays = texts.map(|text| delay(text, Timestamp::from_second(60).unwrap()).map(|delay| delay.as_secs()));
        assert_eq!(delays, [Some(7), Some(60), None, None, None]);
    }
}
