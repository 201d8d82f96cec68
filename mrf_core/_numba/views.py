"""Matrices in memory that Python lends to a kernel, which then allocates nothing and counts no references."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def matrix(typing: Any, room: Any, start: Any, rows: Any, columns: Any) -> Any:
    """`room[start:][: rows * columns].reshape(rows, columns)`, which would take far longer to compile.

    At least one item of `room` must follow it.
    """
    kind = room.copy(ndim=2)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lent = context.make_array(room)(context, builder, arguments[0])
        first, height, width = arguments[1:]
        end = builder.add(first, builder.mul(height, width))
        cgutils.get_item_pointer(context, builder, room, lent, [end], boundscheck=context.enable_boundscheck)
        view, size = context.make_array(kind)(context, builder), lent.itemsize
        strides = [builder.mul(width, size), size]
        data, shape = builder.gep(lent.data, [first]), [height, width]
        context.populate_array(view, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return view._getvalue()

    return kind(room, types.intp, types.intp, types.intp), emit
