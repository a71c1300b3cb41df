//! Where to send and how, from `--to` and the variables of the OTLP exporter.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use evtrace_format::units;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::CertifiedKey;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PrivateKey, RootCerts, TlsConfig};

use crate::failure::{Failure, tell};
use crate::otel::Variable;

const PATH: &str = "/v1development/profiles";

pub struct Settings {
    pub url: Uri,
    pub headers: HeaderMap,
    /// For one attempt.
    pub timeout: Option<Duration>,
    pub gzips: bool,
    pub tls: TlsConfig,
}

impl Settings {
    pub fn read(to: Option<&str>) -> Result<Self, Failure> {
        let given = to.map(|to| Variable { name: "--to".into(), value: to.trim().into() });
        let endpoint = given.or_else(|| Variable::of_exporter("ENDPOINT")).ok_or_else(|| {
            Failure::Usage("give the collector's URL with --to, or in OTEL_EXPORTER_OTLP_ENDPOINT".into())
        })?;
        // The variables may be meant for the program's own exporter, and then so is the address among them.
        match Variable::of_exporter("PROTOCOL").filter(|it| !it.is("http/protobuf")) {
            Some(it) if to.is_none() => {
                return Err(it.refuse("push speaks only http/protobuf; give the URL of that receiver with --to"));
            }
            Some(it) => tell(&format!("warning: {} is ignored, since push speaks only http/protobuf", it.name)),
            None => {}
        }
        let gzips = match Variable::of_exporter("COMPRESSION") {
            Some(it) if !it.is("gzip") && !it.is("none") => return Err(it.refuse("write gzip or none")),
            it => it.is_some_and(|it| it.is("gzip")),
        };
        let url = url(&endpoint)?;
        let tls = if url.scheme_str() == Some("https") { tls()? } else { TlsConfig::default() };
        Ok(Self { url, headers: headers()?, timeout: timeout()?, gzips, tls })
    }

    /// The URL without the parts that may be secret.
    pub fn address(&self) -> String {
        let url = &self.url;
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}{}", url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default(), url.path())
    }
}

fn url(endpoint: &Variable) -> Result<Uri, Failure> {
    let text = endpoint.value.split('#').next().unwrap_or_default();
    let (base, query) = text.split_at(text.find('?').unwrap_or(text.len()));
    let whole = match base.trim_end_matches('/') {
        _ if endpoint.name.contains("PROFILES") => text.into(),
        base => format!("{}{PATH}{query}", base.strip_suffix(PATH).unwrap_or(base)),
    };
    let is_usable = |url: &Uri| {
        let (host, authority) = (url.host().unwrap_or_default(), url.authority().map_or("", |it| it.as_str()));
        // A port that is no number must not turn into the default one.
        let has_port_or_none = url.port().is_some() || authority.ends_with(host);
        matches!(url.scheme_str(), Some("http" | "https")) && !host.is_empty() && has_port_or_none
    };
    let url = whole.parse().ok().filter(is_usable);
    url.ok_or_else(|| endpoint.refuse("give a URL that begins with http:// or https://, as http://localhost:4318"))
}

fn headers() -> Result<HeaderMap, Failure> {
    let Some(variable) = Variable::of_exporter("HEADERS") else { return Ok(HeaderMap::new()) };
    let header = |(name, value): (String, String)| {
        let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
        header.ok_or_else(|| variable.refuse("a name or a value has a character that HTTP does not allow"))
    };
    variable.pairs()?.into_iter().map(header).collect()
}

fn timeout() -> Result<Option<Duration>, Failure> {
    let Some(variable) = Variable::of_exporter("TIMEOUT") else { return Ok(Some(Duration::from_secs(10))) };
    let time = units::time(&variable.value).or_else(|| units::time(&format!("{}ms", variable.value)));
    let time = time.ok_or_else(|| variable.refuse("give a number of milliseconds"))?;
    Ok((time.0 > 0).then(|| Duration::from_nanos(time.0)))
}

fn tls() -> Result<TlsConfig, Failure> {
    #[allow(
        deprecated,
        reason = "it lacks post-quantum ciphers, but the provider that has them is far larger to build"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let own = |certificates: &[CertificateDer]| {
        Vec::from_iter(certificates.iter().map(|it| Certificate::from_der(it).to_owned()))
    };
    let roots = match Variable::of_exporter("CERTIFICATE") {
        Some(file) => certificates(&file)?,
        None => rustls_native_certs::load_native_certs().certs,
    };
    if roots.is_empty() {
        let advice = "install ca-certificates, or set OTEL_EXPORTER_OTLP_CERTIFICATE";
        return Err(Failure::Input(format!("this system has no certificates to check a collector by; {advice}")));
    }
    let client = match (Variable::of_exporter("CLIENT_CERTIFICATE"), Variable::of_exporter("CLIENT_KEY")) {
        (None, None) => None,
        (Some(one), None) | (None, Some(one)) => return Err(one.refuse("a client needs a certificate and its key")),
        (Some(chain), Some(key)) => {
            let (chain, pem) = (certificates(&chain)?, read(&key)?);
            // The HTTP client would panic on a key that does not fit.
            let fits = |der| CertifiedKey::from_der(chain.clone(), der, &provider).is_ok();
            let checked =
                PrivateKey::from_pem(&pem).ok().filter(|_| PrivateKeyDer::from_pem_slice(&pem).is_ok_and(fits));
            let checked = checked.ok_or_else(|| key.refuse("the file has no PEM key for the client's certificate"))?;
            Some(ClientCert::new_with_certs(&own(&chain), checked))
        }
    };
    let config = TlsConfig::builder().unversioned_rustls_crypto_provider(Arc::new(provider));
    Ok(config.root_certs(RootCerts::new_with_certs(&own(&roots))).client_cert(client).build())
}

fn read(file: &Variable) -> Result<Vec<u8>, Failure> {
    fs::read(&file.value).map_err(|error| file.refuse(&format!("cannot read the file: {error}")))
}

fn certificates(file: &Variable) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(file)?).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| file.refuse("the file has no PEM certificate"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(name: &str, value: &str) -> Option<String> {
        url(&Variable { name: name.into(), value: value.into() }).ok().map(|url| url.to_string())
    }

    #[test]
    fn the_path_is_added_to_a_base_once() {
        for given in ["http://c:4318/a", "http://c:4318/a/", "HTTP://c:4318/a/v1development/profiles/"] {
            assert_eq!(resolved("--to", given).unwrap(), "http://c:4318/a/v1development/profiles");
        }
        assert_eq!(resolved("--to", "https://[::1]?k=v").unwrap(), "https://[::1]/v1development/profiles?k=v");
        assert_eq!(resolved("OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT", "http://c/own/").unwrap(), "http://c/own/");
    }

    #[test]
    fn no_address_is_guessed() {
        for given in
            ["", "c:4318", "http://", "http://:4318", "grpc://c", "http://c:43180000", "http://c:port", "http://a b"]
        {
            assert_eq!(resolved("--to", given), None, "{given}");
        }
    }
}
