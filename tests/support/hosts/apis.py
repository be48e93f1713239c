"""The four model APIs that hosts speak. Each takes the model and a request, and yields the reply's events."""

import json
import secrets


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text", json.dumps(block)) for block in content or ())


def _prompts(messages):
    """What was said to an agent, without tool results, which may quote a subagent's task."""
    contents = [message["content"] for message in messages if message.get("role") == "user"]
    return _text([block for content in contents for block in _blocks(content) if "text" in block])


def _blocks(content):
    return [{"text": content}] if isinstance(content, str) else content


def anthropic(model, request):
    results = [
        (block["tool_use_id"], _text(block.get("content")), bool(block.get("is_error")))
        for message in request["messages"]
        for block in _blocks(message["content"])
        if "tool_use_id" in block
    ]
    turn = model.reply(request, _prompts(request["messages"][:1]), results)
    if isinstance(turn, str):
        reason, blocks = "end_turn", [({"type": "text", "text": ""}, {"type": "text_delta", "text": turn})]
    else:
        reason, blocks = "tool_use", [_tool_use(*item) for item in turn.items()]
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{secrets.token_hex(12)}", "type": "message", "role": "assistant", "content": []}
    yield {"type": "message_start", "message": {**message, "model": request["model"], "usage": usage}}
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": None}, "usage": usage}
    yield {"type": "message_stop"}


def _tool_use(call_id, call):
    start = {"type": "tool_use", "id": call_id, "name": call.tool, "input": {}}
    return start, {"type": "input_json_delta", "partial_json": json.dumps(call.input)}


def responses(model, request):
    results = [
        (item["call_id"], _text(item["output"]), False) for item in request["input"] if "output" in item
    ]
    turn = model.reply(request, _prompts(request["input"]), results)
    if isinstance(turn, str):
        content = [{"type": "output_text", "text": turn, "annotations": []}]
        items = [{"type": "message", "role": "assistant", "id": "m1", "content": content}]
    else:
        items = [_response_item(*item) for item in turn.items()]
    response = {"id": f"resp_{secrets.token_hex(12)}"}
    yield {"type": "response.created", "response": response}
    for index, item in enumerate(items):
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    yield {"type": "response.completed", "response": {**response, "output": items}}


def _response_item(call_id, call):
    namespace, _, name = call.tool.rpartition(".")
    item = {"call_id": call_id, "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(call.input, str):
        return {"type": "custom_tool_call", **item, "input": call.input}
    return {"type": "function_call", **item, "arguments": json.dumps(call.input)}


def chat_completions(model, request):
    messages = request["messages"]
    results = [(m["tool_call_id"], _text(m["content"]), False) for m in messages if m["role"] == "tool"]
    turn = model.reply(request, _prompts(messages), results)
    if isinstance(turn, str):
        reason, delta = "stop", {"content": turn}
    else:
        calls = [_function(index, *item) for index, item in enumerate(turn.items())]
        reason, delta = "tool_calls", {"tool_calls": calls}
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": request["model"]}
    yield {**chunk, "choices": [{"index": 0, "finish_reason": None, "delta": {"role": "assistant", **delta}}]}
    yield {**chunk, "choices": [{"index": 0, "finish_reason": reason, "delta": {}}]}
    yield "[DONE]"


def _function(index, call_id, call):
    function = {"name": call.tool, "arguments": json.dumps(call.input)}
    return {"index": index, "id": call_id, "type": "function", "function": function}


def gemini(model, request):
    parts = [
        part for content in request["contents"] if content["role"] == "user" for part in content["parts"]
    ]
    answers = [part["functionResponse"] for part in parts if "functionResponse" in part]
    results = [
        (answer["id"], "\n".join(map(str, answer["response"].values())), "error" in answer["response"])
        for answer in answers
    ]
    turn = model.reply(request, _text([part for part in parts if "text" in part]), results)
    if isinstance(turn, str):
        said = [{"text": turn}]
    else:
        said = [{"functionCall": {"id": key, "name": c.tool, "args": c.input}} for key, c in turn.items()]
    yield {"candidates": [{"finishReason": "STOP", "content": {"role": "model", "parts": said}}]}


BY_PATH_ENDING = {
    "/messages": anthropic,
    "/responses": responses,
    "/chat/completions": chat_completions,
    ":streamGenerateContent": gemini,
}
