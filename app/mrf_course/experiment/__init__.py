"""What every lab's state is made of. Nothing here knows how a lab is drawn."""

from .catalog import lab_class, lab_names
from .settings import format_setting, open_lab, parse_setting, parse_settings, settings_of
from .state import Clipboard, Download, LabState, Signal, action, seed_setting
from .trace import Trace
