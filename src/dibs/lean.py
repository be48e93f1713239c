"""``typing``, for the modules on the route of a spawned hook or of ``dibs claim``.

Type checkers see the standard names. Importing those, and compiling a constructor for each named tuple,
would be a fifth of a hook's time, so at run time they are stand-ins. Only ``NamedTuple`` has work to do:
it has the standard one's interface, though it makes instances more slowly.
"""

from operator import itemgetter

__all__ = ["TYPE_CHECKING", "Any", "Literal", "NamedTuple", "NoReturn", "Protocol", "TypeVar"]

TYPE_CHECKING = False

if TYPE_CHECKING:
    from typing import Any, Literal, NamedTuple, NoReturn, Protocol, TypeVar
else:
    Any = NoReturn = Protocol = object

    class Literal:
        def __class_getitem__(cls, texts):
            return str

    def TypeVar(name, bound=object):  # noqa: N802
        return bound

    _REQUIRED = object()

    class _WithFields(type):
        def __new__(cls, name, bases, namespace):
            made = super().__new__(cls, name, bases, {**namespace, "__slots__": ()})
            made._fields = made.__match_args__ = tuple(made.__annotations__)
            made._field_defaults = {field: namespace[field] for field in made._fields if field in namespace}
            made._defaults = tuple(namespace.get(field, _REQUIRED) for field in made._fields)
            made._required = len(made._fields) - len(made._field_defaults)
            for index, field in enumerate(made._fields):
                setattr(made, field, property(itemgetter(index)))
            return made

    class NamedTuple(tuple, metaclass=_WithFields):
        def __new__(cls, *values, **named):
            rest = cls._fields[len(values) :]
            values += tuple(map(named.pop, rest, cls._defaults[len(values) :]))
            if named or len(values) != len(cls._fields) or _REQUIRED in values[: cls._required]:
                raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}")
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values):
            return tuple.__new__(cls, values)

        def _asdict(self):
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes):
            made = tuple.__new__(type(self), map(changes.pop, self._fields, self))
            if changes:
                raise TypeError(f"{type(self).__name__} has no {', '.join(changes)}")
            return made

        def __getnewargs__(self):
            return tuple(self)

        def __repr__(self):
            return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self._asdict().items())})"
