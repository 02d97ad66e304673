"""Hook events in one form, and which prompts are not the person's."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from agent_si.text import well_formed

CLAUDE_TOOL = "mcp__plugin_agent-si_brain__"

_MACHINE_OPENINGS = ("<task-notification", "Generate a file named AGENTS.md")
_GROK_MACHINE_PROMPTS = (
    "task-completed-",
    "subagent-completed-",
    "workflow-completed-",
    "notifications-",
    "goal-",
    "scheduler-fired-",
    "plan-resume-",
)


class Event(NamedTuple):
    name: str
    conversation: str
    folder: Path | None
    transcript: Path | None
    prompt: str
    """Empty unless the person may have typed it. Only the transcript can prove that they did."""
    tool: str
    compacted: bool


def read(harness: str, given: Mapping[str, Any]) -> Event:
    def text(*names: str) -> str:
        return well_formed(next((given[name] for name in names if isinstance(given.get(name), str)), ""))

    # Grok's own spelling is user_prompt_submit.
    name = text("hook_event_name") or text("hookEventName") or "UserPromptSubmit"
    name = "".join(word[:1].upper() + word[1:] for word in name.split("_"))
    conversation, folder = text("session_id", "sessionId"), text("cwd", "workspaceRoot")
    transcript, prompt = text("transcript_path", "transcriptPath"), text("prompt").strip()
    if prompt.startswith("<user_query>"):
        prompt = prompt.removeprefix("<user_query>").partition("</user_query>")[0].strip()
    # A Codex subagent reports the person's conversation with a rollout of its own.
    elsewhere = harness == "codex" and Path(transcript).name.startswith("rollout-") and conversation not in transcript
    by_agent = elsewhere or text("agent_id", "subagentType") or text("promptId").startswith(_GROK_MACHINE_PROMPTS)
    return Event(
        name,
        conversation,
        Path(folder) if folder else None,
        Path(transcript) if transcript else None,
        "" if by_agent or prompt.startswith(_MACHINE_OPENINGS) else _unwrapped(prompt),
        text("tool_name", "toolName"),
        name in ("PreCompact", "PostCompact") or (name == "SessionStart" and text("source") == "compact"),
    )


def command_in(prompt: str) -> str | None:
    """The arguments, if the prompt is our command."""
    if not prompt.startswith(("/agent-si", "$agent-si")):
        return None
    found = re.fullmatch(r"(?s).agent-si(?::agent-si)?(\s.*)?", prompt)
    return (found[1] or "").strip() if found else None


def _unwrapped(prompt: str) -> str:
    """What the person typed or pasted, without what the harness put around it."""
    if "<" not in prompt:
        return prompt
    from harness_readers import wording  # its patterns take time to compile

    typed, pasted = wording.typed_and_pasted(prompt)
    return "\n".join(["" if wording.is_notice(typed) else typed, *pasted]).strip()
