"""ChatGPT's export, whose conversations are trees: each edit or regenerated reply is a branch."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from tutorlens.readers.blocks import Block
from tutorlens.readers.fields import Fields
from tutorlens.readers.messages import said

# Citations, which the page shows as links.
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】")
_NO_PATH = "the conversation's `mapping` has no path that ends at its `current_node`"


def prepare(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield _as_chats(block) if block.has("mapping", "current_node") else block


def _as_chats(block: Block) -> Block:
    """Adds `messages`, from the branch that was shown last, and `dialogue_id`."""
    fields, chats, faults = Fields(block), [], list(block.faults)
    trees = zip(fields.parsed("mapping"), fields.values("current_node") or (), strict=True)
    for line, (nodes, last) in zip(block.lines.tolist(), trees, strict=True):
        try:
            shown = [message for message in map(_shown, _path(nodes, last)) if message]
        except LookupError, TypeError, AttributeError:
            faults.append((line, _NO_PATH))
            shown = []
        chats.append([{**message, "turn": turn} for turn, message in enumerate(shown, 1)])
    added = {"messages": chats}
    if not block.has("dialogue_id") and (
        ids := fields.values("conversation_id") or fields.values("id")
    ):
        added["dialogue_id"] = ids
    return replace(block.with_columns(added), faults=faults).without([not chat for chat in chats])


def _path(nodes: dict[str, Any], last: str) -> list[dict[str, Any]]:
    path = [nodes[last]]
    while path[-1].get("parent") in nodes:
        if len(path) > len(nodes):
            raise LookupError
        path.append(nodes[path[-1]["parent"]])
    return [node["message"] for node in reversed(path) if node.get("message")]


def _shown(message: dict[str, Any]) -> dict[str, Any] | None:
    """The message as a chat has it, or None if it was for a tool, hidden or empty."""
    content, role = message.get("content") or {}, message["author"]["role"]
    is_hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    is_for_all = message.get("recipient") in {"all", None} and message.get("channel") != "analysis"
    words = _CITATION.sub("", said(content.get("parts")) or "")
    if role in {"system", "tool"} or is_hidden or not is_for_all or not words.strip():
        return None
    return {**message, "role": role, "content": words, "timestamp": message.get("create_time")}
