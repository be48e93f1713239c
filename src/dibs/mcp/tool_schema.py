"""Turns a typed function into a tool: its docstring is the description, and its signature the schema."""

import inspect
from collections.abc import Callable
from typing import Any

from mcp import types
from pydantic import ConfigDict, ValidationError, create_model

from dibs.errors import DibsError
from dibs.mcp.client import ToolRequest
from dibs.store.records import Json
from dibs.text import clip

# A handler takes the ``ToolRequest`` and then the tool's arguments, and returns the lines of its answer.
Handler = Callable[..., list[str]]


class Tool:
    def __init__(self, handler: Handler, *, read_only: bool = False, idempotent: bool = False) -> None:
        self.name = handler.__name__
        self._handler = handler
        self._annotations = (
            types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
            if read_only
            else types.ToolAnnotations(
                read_only_hint=False,
                destructive_hint=False,
                idempotent_hint=idempotent or None,  # false is the protocol's default, and need not be sent
                open_world_hint=False,
            )
        )
        _, *parameters = inspect.signature(handler).parameters.values()
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in parameters
        }
        self._arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)

    def listed(self) -> types.Tool:
        """The tool as ``tools/list`` shows it. The model reads this on every turn, so titles and defaults go."""
        full = self._arguments.model_json_schema()
        properties = {
            name: {key: value for key, value in schema.items() if key not in ("title", "default")}
            for name, schema in full["properties"].items()
        }
        required = {"required": full["required"]} if "required" in full else {}
        return types.Tool(
            name=self.name,
            description=" ".join((self._handler.__doc__ or "").split()),
            input_schema={"type": "object", "properties": properties, **required},
            annotations=self._annotations,
        )

    def run(self, call: ToolRequest, arguments: Json) -> str:
        try:
            # Some models send null for an argument that they mean to leave out.
            checked = self._arguments(**{key: value for key, value in arguments.items() if value is not None})
        except ValidationError as error:
            raise DibsError(self._explain(error)) from None
        return "\n".join(self._handler(call, **dict(checked)))

    def _explain(self, error: ValidationError) -> str:
        fault = error.errors()[0]
        name = clip(str(fault["loc"][0]), 80)
        properties = self.listed().input_schema["properties"]
        if name not in properties:
            return f"{self.name} has no argument `{name}`; it takes {', '.join(properties) or 'none'}"
        kind = {"array": "a list of strings", "integer": "a whole number", "boolean": "true or false"}
        return f"{self.name} needs `{name}` as {kind.get(properties[name]['type'], 'a string')}"
