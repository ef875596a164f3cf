//! Markdown that others wrote. Its HTML stays text, nothing in it is loaded, and only links to the web are links.

use maud::{Html, html};
use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::widgets::inert_lines;

/// The page's own headings come first.
fn demoted(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

pub fn render(text: &str) -> Html {
    let text = inert_lines(text.trim_start_matches('\u{feff}'));
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut are_links = Vec::new();
    let events = Parser::new_ext(&text, options).filter_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => Some(Event::Text(text)),
        Event::Start(Tag::HtmlBlock | Tag::MetadataBlock(_)) => {
            Some(Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)))
        }
        Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => Some(Event::End(TagEnd::CodeBlock)),
        Event::Start(Tag::Image { .. }) | Event::End(TagEnd::Image) => None,
        Event::Start(Tag::Link { ref dest_url, .. }) => {
            let is_link = is_on_the_web(dest_url);
            are_links.push(is_link);
            is_link.then_some(event)
        }
        Event::End(TagEnd::Link) => are_links.pop()?.then_some(event),
        Event::Start(Tag::Heading { level, .. }) => {
            Some(Event::Start(Tag::Heading { level: demoted(level), id: None, classes: Vec::new(), attrs: Vec::new() }))
        }
        Event::End(TagEnd::Heading(level)) => Some(Event::End(TagEnd::Heading(demoted(level)))),
        // Alignment is written as an inline style, which the Content-Security-Policy forbids.
        Event::Start(Tag::Table(columns)) => Some(Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))),
        other => Some(other),
    });
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, events);
    html! { div.markdown { (Html::from_already_escaped(rendered)) } }
}

/// A link to another port of this machine would take the console's cookie there.
fn is_on_the_web(address: &str) -> bool {
    url::Url::parse(address)
        .is_ok_and(|url| ["http", "https"].contains(&url.scheme()) && !crate::config::is_loopback(&url))
}
