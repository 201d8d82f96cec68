"""Calls that take more than one kind of model."""

from collections.abc import Callable
from functools import singledispatch, wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

_Options = ParamSpec("_Options")
_Model = TypeVar("_Model", contravariant=True)
_Result = TypeVar("_Result", covariant=True)


class _Extensible(Protocol[_Model, _Options, _Result]):
    register: Callable[..., Any]

    @overload
    def __call__(self, model: _Model, *args: _Options.args, **kwargs: _Options.kwargs) -> _Result: ...
    @overload
    def __call__(self, model: object, *args: Any, **kwargs: Any) -> Any: ...


def extensible(
    call: Callable[Concatenate[_Model, _Options], _Result],
) -> _Extensible[_Model, _Options, _Result]:
    """`singledispatch`, except that the model may also be passed by its name."""
    by_kind = singledispatch(call)

    @wraps(call)
    def dispatching(model: Any, *args: Any, **kwargs: Any) -> Any:
        return by_kind.dispatch(type(model))(model, *args, **kwargs)

    vars(dispatching)["register"] = by_kind.register
    return cast("_Extensible[_Model, _Options, _Result]", dispatching)
