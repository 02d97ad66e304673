"""agent-si serve: the tools over MCP on stdio. Only this module imports the SDK, which is slow to load."""

from contextlib import suppress
from typing import Any

import anyio
import anyio.to_thread
import orjson
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from agent_si import manifest, tools
from agent_si.brain.gate import Witness
from agent_si.cell import Cell
from agent_si.errors import AgentSiError, NoConversation, Refused
from agent_si.fronts import hook
from agent_si.harnesses.callers import Callers
from agent_si.text import one_line, printable

CONFIRMATION = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "These are my words"}},
    "required": ["confirm"],
}

Context = ServerRequestContext[Any]


class Front:
    def __init__(self, cell: Cell) -> None:
        self._cell, self._callers = cell, Callers()

    async def list_tools(self, _: Context, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_listed(tool) for tool in tools.available(self._cell).values()])

    async def call_tool(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if call.name == manifest.load().hooks.tool:  # it is not listed, so models neither see it nor pay for it
            return _text(await anyio.to_thread.run_sync(self._hook, call.arguments or {}))
        try:
            try:
                return await anyio.to_thread.run_sync(self._run, context, call, None)
            except NoConversation:
                elicitation = getattr(context.session.client_capabilities, "elicitation", None)
                has_words = isinstance((call.arguments or {}).get("quote"), str)  # an extension's tool may have none
                if not has_words or elicitation is None or (elicitation.url and not elicitation.form):
                    raise
            return await self._with_confirmation(context, call)
        except AgentSiError as error:
            return _text(f"ERROR: agent-si: {error}", error=True)
        except Exception as error:
            return _text(f"ERROR: agent-si: {type(error).__name__}: {error}. Run `agent-si doctor`", error=True)

    def _hook(self, event: dict[str, Any]) -> str:
        self._callers.note(event)
        return hook.respond(self._cell, str(event.get("harness", "")), event)

    def _run(
        self, context: Context, call: types.CallToolRequestParams, witness: Witness | None
    ) -> types.CallToolResult:
        if witness is None and not tools.named(self._cell, call.name).read_only:
            client = context.session.client_params
            name = client.client_info.name if client else ""
            witness = self._callers.witness(context.meta or {}, name, self._cell.memory.transcript_roots)
        return _text(orjson.dumps(tools.call(self._cell, call.name, call.arguments or {}, witness)).decode())

    async def _with_confirmation(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        """The client names no conversation, so the person is asked whether the words are theirs."""
        given = call.arguments or {}
        quote = given["quote"]
        question = printable(one_line(f'Did you say this, and should agent-si {_purpose(call.name, given)}? "{quote}"'))
        reply: object = (call.input_responses or {}).get("confirm")
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            reply = None
            with suppress(MCPError):
                reply = await context.session.elicit_form(question, CONFIRMATION, context.request_id)
        elif reply is None or call.request_state != question:
            form = types.ElicitRequestFormParams(message=question, requested_schema=CONFIRMATION)
            asked = types.ElicitRequest(params=form)
            return types.InputRequiredResult(input_requests={"confirm": asked}, request_state=question)
        accepted = isinstance(reply, types.ElicitResult) and reply.action == "accept" and reply.content
        if not accepted or accepted.get("confirm") is not True:
            raise Refused("the user did not confirm those words, so nothing was stored. Ask them what to keep")
        return await anyio.to_thread.run_sync(self._run, context, call, Witness.of(quote, "confirmed"))


def serve(cell: Cell, version: str) -> None:
    """Until stdin closes."""
    front = Front(cell)
    server: Server[Any] = Server(
        "agent-si",
        version=version,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=front.list_tools,
        on_call_tool=front.call_tool,
    )

    async def run() -> None:
        async with stdio_server() as (reader, writer):
            await server.run(reader, writer, server.create_initialization_options())

    with cell:
        with suppress(AgentSiError):  # each call reports it, where the model can pass it on
            cell.memory.catalog.background.now(budget=0)
            cell.memory.extensions.collect(lambda extension: extension.serving())
        anyio.run(run)


def _purpose(tool: str, given: dict[str, Any]) -> str:
    if tool != "brain_remember":
        return f"use it for {tool}"
    fact = f" as {given['key']} = {given['value']}" if given.get("key") else ""
    reach = " for every project" if given.get("scope") == "global" else ""
    return f"remember it{fact}{reach}{' and end the dispute' if given.get('resolves') else ''}"


def _listed(tool: tools.Tool) -> types.Tool:
    # Codex asks about no tool that is called harmless, and we can say that only of our own.
    harmless = {"destructive_hint": False, "idempotent_hint": True} if tool.name in manifest.load().tools else {}
    hints = {"read_only_hint": True} if tool.read_only else harmless
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema(),
        annotations=types.ToolAnnotations.model_validate(hints | {"open_world_hint": False}),
        _meta={"anthropic/alwaysLoad": True},
    )


def _text(text: str, error: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=error)
