//! Asks the user about a call: in the agent's own prompt if it has one, and else by waiting in `bridge pending`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::consent::{self, Reason, Ruling};
use super::conversation::{Conversation, TICK, random_id};
use super::item::Item;
use crate::document::value::map_strings;
use crate::mcp::rpc;
use crate::model::text::{inert, shortened};
use crate::model::{Error, Result, Tool};
use crate::store::bridge::{Answer, Decision, Grant, Verdict};
use crate::store::conversations::Pending;

/// In characters. Each text is cut by itself first, so that a long one cannot push the other arguments out of sight.
const LONGEST_TEXT: usize = 2000;
const LONGEST_ARGUMENTS: usize = 8000;

pub struct Question<'a> {
    /// The id of the client's request.
    pub call: &'a Value,
    pub item: &'a Item,
    pub tool: &'a Tool,
    pub arguments: &'a Value,
    pub reason: Reason,
}

/// Takes a call out of `bridge pending`, however its wait ends.
struct Waiting<'a>(&'a Conversation, String);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.publish(|presence| presence.pending.retain(|call| call.id != self.1)).ok();
    }
}

fn cut(text: &str, length: usize) -> String {
    match text.chars().count().saturating_sub(length) {
        0 => text.to_owned(),
        more => format!("{} [{more} more characters are not shown]", shortened(text, length)),
    }
}

impl Conversation {
    /// Says whether the user has approved the call. False if the rules have changed meanwhile; a denial is an error.
    pub(super) async fn ask(&self, question: Question<'_>) -> Result<bool> {
        let patience = self.look(false).stock.settings.approval_timeout();
        let waiting = Waiting(self, random_id()?);
        let pending = Pending {
            id: waiting.1.clone(),
            conversation: self.lineage[0].clone(),
            client: self.presence.borrow().client.clone(),
            item: question.item.id.clone(),
            tool: question.tool.name.clone(),
            reason: question.reason.to_string(),
            arguments: self.shown(&question),
            expires_at: Timestamp::now() + patience,
        };
        let asked = async {
            match self.prompt(&question, &pending).await {
                Some(answer) => Ok(Some(answer)),
                None => self.wait(&question, pending.clone()).await,
            }
        };
        let (item, tool) = (&question.item.id, &question.tool.name);
        let answer = tokio::select! {
            biased;
            answer = asked => answer?,
            () = self.leaving.cancelled() => Some(Answer::Deny),
            () = tokio::time::sleep(patience) => {
                self.log(item, tool, Verdict::TimedOut)?;
                let error = Error::new(format!("`{tool}` was denied: it needs the user's approval, and none came within {patience:?}"));
                return Err(error.hint("the user can approve a waiting call in a terminal; `trueup bridge pending` lists them"));
            }
        };
        answer.map_or(Ok(false), |answer| self.take(&question, answer).map(|()| true))
    }

    fn shown(&self, question: &Question<'_>) -> String {
        let redactor = question
            .item
            .launch()
            .map_or_else(|| self.host.redactor(), |launch| crate::mcp::redactor_for(&launch.profile, &self.host));
        let arguments = map_strings(question.arguments, &|text| cut(&redactor.redact(text), LONGEST_TEXT));
        cut(&inert(&arguments.to_string()), LONGEST_ARGUMENTS)
    }

    /// None if the client has no prompt, or could not show it.
    async fn prompt(&self, question: &Question<'_>, pending: &Pending) -> Option<Answer> {
        let modes = self.identity.borrow().capabilities["elicitation"].as_object().cloned()?;
        if modes.contains_key("url") && !modes.contains_key("form") {
            return None;
        }
        let (tool, item) = (inert(&pending.tool), inert(&question.item.name));
        let message =
            format!("trueup: run `{tool}` of {item}? It asks because {}.\n{}", pending.reason, pending.arguments);
        // Some clients accept a form that has no field without showing it.
        let scope = json!({"type": "string", "title": "Approve it for", "default": "once",
                           "enum": ["once", "conversation", "everyone"],
                           "enumNames": ["This call", "This conversation", "Every agent, from now on"]});
        let schema = json!({"type": "object", "properties": {"scope": scope}, "required": ["scope"]});
        let params = json!({"message": message, "requestedSchema": schema, "_meta": {rpc::META_CALL: question.call}});
        let reply = self.caller.request(rpc::ELICIT, params).await.ok()?;
        Some(match reply["action"] == "accept" {
            true => serde_json::from_value(reply["content"]["scope"].clone()).unwrap_or(Answer::Once),
            false => Answer::Deny,
        })
    }

    /// None if the rules have changed so that there is nothing left to ask.
    async fn wait(&self, question: &Question<'_>, pending: Pending) -> Result<Option<Answer>> {
        let id = pending.id.clone();
        self.publish(|presence| presence.pending.push(pending))?;
        loop {
            tokio::time::sleep(TICK / 5).await;
            let view = self.look(false);
            if let Some(answer) = view.rules.conversations.get(&self.lineage[0]).and_then(|own| own.answers.get(&id)) {
                return Ok(Some(*answer));
            }
            let item = view.stock.items.get(&question.item.id).filter(|item| view.menu.tools.contains_key(&item.id));
            let ruling = item.map(|item| self.consent(&view.rules).ruling(item, question.tool));
            if !matches!(ruling, Some(Ruling::Asks(_))) {
                return Ok(None);
            }
        }
    }

    fn take(&self, question: &Question<'_>, answer: Answer) -> Result<()> {
        let (item, tool) = (question.item, &question.tool.name);
        let verdict = match answer {
            Answer::Deny => Verdict::Denied,
            Answer::Once => Verdict::ApprovedOnce,
            Answer::Conversation => Verdict::ApprovedForConversation,
            Answer::Everyone => Verdict::ApprovedForEveryone,
        };
        self.log(&item.id, tool, verdict)?;
        let grant = Grant { seal: item.seal(question.tool), at: Timestamp::now() };
        match answer {
            Answer::Deny => Err(Error::new(format!("`{tool}` was denied by the user"))),
            Answer::Once => Ok(()),
            Answer::Conversation | Answer::Everyone => self.store.change_rules(|rules| {
                let scope = match answer {
                    Answer::Everyone => &mut rules.items,
                    _ => &mut rules.conversations.entry(self.lineage[0].clone()).or_default().items,
                };
                consent::change(scope, item, |own| drop(own.approvals.insert(tool.clone(), grant)));
            }),
        }
    }

    pub(super) fn log(&self, item: &str, tool: &str, decision: Verdict) -> Result<()> {
        self.store.log_decision(&Decision {
            at: Timestamp::now(),
            conversation: Some(self.lineage[0].clone()),
            client: self.presence.borrow().client.clone(),
            item: item.to_owned(),
            tool: shortened(tool, 200),
            decision,
        })
    }
}
