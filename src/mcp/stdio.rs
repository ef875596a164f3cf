//! The stdio transport: one JSON message on each line.

use std::collections::VecDeque;
use std::time::Duration;

use futures::{Stream, StreamExt};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use super::child::{Child, GRACE, SHORT_GRACE};
use super::failure::{Cause, Failure};
use super::rpc;
use super::wire::{Event, FarEnd};
use crate::model::{Redactor, Verdict, limits};

/// The messages on our own stdin, with `None` for a line that is no JSON-RPC.
pub fn from_client() -> impl Stream<Item = Result<Option<Value>, Failure>> + Unpin {
    let stdin = cfg_select! {
        target_os = "linux" => super::input::stdin(),
        _ => tokio::io::stdin(),
    };
    parsed_lines(stdin, rpc::parse)
}

fn parsed_lines(
    reader: impl AsyncRead + Unpin,
    parse: rpc::Parser,
) -> impl Stream<Item = Result<Option<Value>, Failure>> + Unpin {
    let lines =
        FramedRead::new(reader, AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), limits::MCP_MESSAGE));
    let is_blank =
        |line: &Result<tokio_util::bytes::Bytes, _>| line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty());
    lines.filter(move |line| std::future::ready(!is_blank(line))).map(move |line| match line {
        Ok(line) => Ok(parse(&line)),
        Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => Err(Failure::too_large()),
        Err(AnyDelimiterCodecError::Io(_)) => Err(Failure::closed()),
    })
}

pub async fn write(writer: &mut (impl AsyncWrite + Unpin), message: &Value) -> std::io::Result<()> {
    writer.write_all(format!("{message}\n").as_bytes()).await?;
    writer.flush().await
}

pub async fn serve(mut child: Child, parse: rpc::Parser, log_through: Option<Redactor>, far: FarEnd) {
    let FarEnd { mut outgoing, incoming } = far;
    let (stdin, stdout) = (child.0.stdin().take(), child.0.stdout().take());
    let last_words = child.0.stderr().take().map(|stderr| tokio::spawn(last_lines(stderr, log_through)));
    let (Some(mut stdin), Some(stdout)) = (stdin, stdout) else { return };
    let (mut has_worked, mut has_spoken) = (false, false);
    let send_all = async {
        while let Some(message) = outgoing.recv().await {
            has_worked |= message["method"] == "tools/call";
            if write(&mut stdin, &message).await.is_err() {
                // The end of its output says more, but never comes while a process that it started holds that open.
                tokio::time::sleep(Duration::from_millis(500)).await;
                return Some(Ok(()));
            }
        }
        None
    };
    let ended = tokio::select! {
        ended = send_all => ended,
        () = incoming.closed() => None,
        ended = receive_all(stdout, parse, &incoming, &mut has_spoken) => Some(ended),
    };
    drop(stdin);
    let failure = match ended {
        Some(Ok(())) => {
            let status = child.exit_within(Duration::from_millis(500)).await;
            let said = match last_words {
                Some(words) => tokio::time::timeout(Duration::from_millis(200), words).await.ok().and_then(Result::ok),
                None => None,
            };
            let how = status.map_or_else(|| "closed its output".to_owned(), |status| format!("ended ({status})"));
            let said =
                said.filter(|said| !said.is_empty()).map(|said| format!(", and said: {said}")).unwrap_or_default();
            let verdict = match status {
                _ if has_spoken => Verdict::ProtocolError,
                Some(status) if status.success() => Verdict::NotMcp,
                _ => Verdict::SpawnFailed,
            };
            Some(Failure::new(verdict, format!("the server {how}{said}")).because(Cause::Closed))
        }
        Some(Err(failure)) => Some(failure),
        None => None,
    };
    if let Some(failure) = failure {
        incoming.send(Event::Closed(failure)).await.ok();
    }
    child.stop(if has_worked { GRACE } else { SHORT_GRACE }).await;
}

/// Passes on messages until the output ends, and notes whether there were any.
async fn receive_all(
    stdout: impl AsyncRead + Unpin,
    parse: rpc::Parser,
    incoming: &mpsc::Sender<Event>,
    has_spoken: &mut bool,
) -> Result<(), Failure> {
    let (mut messages, mut has_noted) = (parsed_lines(stdout, parse), false);
    while let Some(message) = messages.next().await {
        let event = match message? {
            Some(message) => Event::Message(message),
            None if std::mem::replace(&mut has_noted, true) => continue,
            None => Event::Note("it prints text that is not JSON-RPC on stdout, which upsets some clients".into()),
        };
        *has_spoken |= matches!(event, Event::Message(_));
        incoming.send(event).await.ok();
    }
    Ok(())
}

/// Drains a server's stderr, and keeps its last lines.
async fn last_lines(stream: impl AsyncRead + Unpin, log_through: Option<Redactor>) -> String {
    const LONGEST_LINE: u64 = 64 * 1024;
    const KEPT: usize = 50;
    let (mut stream, mut log, mut lines) = (BufReader::new(stream), tokio::io::stderr(), VecDeque::new());
    let (mut bytes, mut is_cut) = (Vec::new(), false);
    while (&mut stream).take(LONGEST_LINE).read_until(b'\n', &mut bytes).await.is_ok_and(|count| count > 0) {
        let line = String::from_utf8_lossy(&bytes).into_owned();
        let was_cut = std::mem::replace(&mut is_cut, bytes.len() as u64 == LONGEST_LINE && !line.ends_with('\n'));
        bytes.clear();
        // Only whole lines are shown, since half a credential could not be masked.
        if was_cut || is_cut || line.trim().is_empty() {
            continue;
        }
        if let Some(redactor) = &log_through {
            log.write_all(redactor.redact(&line).as_bytes()).await.ok();
        }
        lines.push_back(line);
        if lines.len() > KEPT {
            lines.pop_front();
        }
    }
    // A crash ends in a stack trace, and the line that names the error stands above that.
    let from = lines.iter().rposition(|line| line.contains("rror:")).unwrap_or(lines.len().saturating_sub(3));
    lines.range(from..).take(3).map(|line| line.trim()).collect::<Vec<_>>().join(" | ")
}
