//! Icons from Lucide. Each stands beside words, and so is hidden from screen readers.

use maud::{Html, Output, ToHtml, html};

#[derive(Clone, Copy)]
pub struct Icon(&'static str);

macro_rules! icons {
    ($($name:ident $file:literal,)*) => {
        $(pub const $name: Icon = Icon(include_str!(concat!("assets/vendor/lucide/", $file, ".svg")));)*
    };
}

icons! {
    OVERVIEW "layout-dashboard",
    CLIENTS "monitor",
    SKILLS "sparkles",
    MCP "plug",
    SESSIONS "messages-square",
    CATALOG "library",
    SETTINGS "settings",
    SEARCH "search",
    THEME "sun-moon",
    PIN "pin",
    RUN "play",
    ADD "plus",
    CLOSE "x",
    UNDO "undo-2",
    PROBE "activity",
    REPAIR "wrench",
    WAITING "bell",
    LOCK "lock",
    REMOVE "trash",
    EDIT "pencil",
    KEY "key-round",
    EMPTY "inbox",
}

impl ToHtml for Icon {
    fn append_html_to(&self, output: &mut Output) {
        output.push(html! { span.icon aria-hidden="true" { (Html::from_already_escaped_const(self.0)) } });
    }
}
