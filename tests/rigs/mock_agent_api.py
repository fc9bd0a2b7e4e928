"""A scripted model on loopback, in the three streaming protocols that coding agents speak."""

import json
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """The model calls the offered tool whose name ends in `tool`: each host has its own prefix."""

    tool: str
    #: A function makes them from the turn's text, which holds the results of earlier calls.
    arguments: dict | Callable[[str], dict]


@dataclass(frozen=True)
class Turn:
    """One request: everything that the model reads, apart from the tools, and the tools' names."""

    text: str
    tools: list[str]


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


class AgentApi:
    """An answer for `mock_http.serving`. It makes `calls`, one a turn, and then says "Done".

    Only the chat that holds `prompt` gets the calls, so a subagent cannot take its parent's.
    """

    def __init__(self, prompt, calls):
        self.prompt, self.calls, self.turns = prompt, list(calls), []

    def __call__(self, path, headers, body):
        protocol = _PROTOCOLS.get(path.partition("?")[0])
        if not protocol:
            return 404, {}, {}
        request = json.loads(body)
        tools = list(_offered(request.get("tools") or []))
        tool, arguments = None, None
        if tools:  # A request without any asks for a title or a summary.
            read = [request.get(key) for key in ("system", "instructions", "messages", "input")]
            text = "\n".join(strings(read))
            self.turns.append(Turn(text, [each["name"] for each in tools]))
            if self.calls and self.prompt in text:
                call = self.calls.pop(0)
                fitting = (each for each in tools if each["name"].endswith(call.tool))
                tool = min(fitting, key=lambda each: len(each["name"]), default=None)
                given = call.arguments
                arguments = json.dumps(given(text) if callable(given) else given)
        events = protocol(f"call_{len(self.turns)}", tool, arguments)
        return 200, {"Content-Type": "text/event-stream"}, "".join(events).encode()


def _offered(tools):
    for tool in tools:
        if tool.get("type") == "namespace":
            yield from ({"name": t["name"], "namespace": tool["name"]} for t in tool["tools"])
        elif name := tool.get("function", tool).get("name"):
            yield {"name": name}


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind} | fields)}\n\n"


def _messages(id, tool, arguments):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done"}
    if tool:
        block = {"type": "tool_use", "id": id, "input": {}} | tool
        delta = {"type": "input_json_delta", "partial_json": arguments}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": "mock"}
    yield _event("message_start", message=message | {"content": [], "usage": usage})
    yield _event("content_block_start", index=0, content_block=block)
    yield _event("content_block_delta", index=0, delta=delta)
    yield _event("content_block_stop", index=0)
    reason = "tool_use" if tool else "end_turn"
    yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
    yield _event("message_stop")


def _responses(id, tool, arguments):
    content = [{"type": "output_text", "text": "Done"}]
    item = {"type": "message", "role": "assistant", "content": content}
    if tool:
        item = {"type": "function_call", "call_id": id, "arguments": arguments} | tool
    yield _event("response.created", response={"id": f"response_{id}"})
    yield _event("response.output_item.done", item=item)
    yield _event("response.completed", response={"id": f"response_{id}"})


def _chat(id, tool, arguments):
    said = {"content": "Done"}
    if tool:
        function = tool | {"arguments": arguments}
        said = {"tool_calls": [{"index": 0, "id": id, "type": "function", "function": function}]}
    chunk = {"id": f"chat_{id}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    first = {"index": 0, "delta": {"role": "assistant"} | said, "finish_reason": None}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if tool else "stop"}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    yield f"data: {json.dumps(chunk | {'choices': [first]})}\n\n"
    yield f"data: {json.dumps(chunk | {'choices': [last], 'usage': usage})}\n\n"
    yield "data: [DONE]\n\n"


_PROTOCOLS = {"/v1/messages": _messages, "/v1/responses": _responses, "/v1/chat/completions": _chat}
