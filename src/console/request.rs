//! What a request says, and how its answer is worked out away from the server's thread.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use maud::Html;

/// The fields of a query or of a form. A name may stand several times.
#[derive(Default, Clone)]
pub struct Params(Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &str) -> Self {
        let pairs = url::form_urlencoded::parse(encoded.as_bytes());
        Self(pairs.map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n"))).collect())
    }

    /// Empty if it is not there.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(other, _)| other == name).map_or("", |(_, value)| value)
    }

    pub fn filled(&self, name: &str) -> Option<&str> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.filled(name).is_some()
    }

    /// A field's text, cut at commas and spaces.
    pub fn words(&self, name: &str) -> Vec<String> {
        self.get(name).split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(other, _)| other == name).map(|(_, value)| value.clone()).collect()
    }
}

/// The address of a page. Names go into the query, where no text can change what the path means.
pub fn href(path: &str, query: &[(&str, &str)]) -> String {
    format!("{path}?{}", url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish())
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &'a str) -> impl Iterator<Item = &'a str> {
    let pairs = headers.get_all(header::COOKIE).iter().flat_map(|line| line.to_str().unwrap_or_default().split(';'));
    pairs.filter_map(move |pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

/// The engine blocks, so it works on another thread.
pub async fn rendered(render: impl FnOnce() -> Html + Send + 'static) -> Response {
    match tokio::task::spawn_blocking(render).await {
        Ok(markup) => axum::response::Html(markup.into_string()).into_response(),
        Err(_) => (StatusCode::INTERNAL_SERVER_ERROR, "trueup failed. Its terminal says why.\n").into_response(),
    }
}
