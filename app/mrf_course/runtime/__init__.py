"""A lab's state with its view: moves in, frames out. It knows no socket, thread, Tornado or Panel."""

from .channel import Channel
from .packets import decode_packet, encode_packet
from .requests import Move, Opening
from .runner import LabRunner
from .session import LabSession
