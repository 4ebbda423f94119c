"""Running vl-convert without risking the process.

Its JavaScript engine reserves some 64 GB of addresses, and aborts if they are refused. So under a
limit on memory it runs in a child process, whose death costs only the charts.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from steelyard.core.errors import OutputError
from steelyard.core.messages import Phrase, quoted

_CHILD = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
from vl_convert import vegalite_to_svg
specs = json.load(sys.stdin)
json.dump([vegalite_to_svg(spec, allowed_base_urls=[]) for spec in specs], sys.stdout)
"""
_CHILD_SECONDS = 120  # drawing takes a few; an engine that is short of memory may never finish


class ChartError(OutputError):
    """This machine cannot draw charts."""


def to_svgs(specs: Sequence[dict[str, Any]]) -> list[str]:
    if _memory_is_limited():
        return _in_child(specs)
    try:
        import vl_convert
    except ImportError as error:  # as when a policy blocks its library
        cause = quoted(str(error), 200)
        raise ChartError(
            Phrase(
                f"Charts cannot be drawn, because vl-convert does not load: {cause}.",
                f"无法绘制图表，因为 vl-convert 未能加载：{cause}。",
            )
        ) from error
    return [vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]) for spec in specs]


def warm_up() -> None:
    """Start the engine on a spare core, since its first chart takes half a second."""

    def draw_nothing() -> None:
        with suppress(ChartError):  # which the report will meet again, and explain
            to_svgs([{"data": {"values": []}, "mark": "point"}])

    if "vl_convert" not in sys.modules and not _memory_is_limited():
        threading.Thread(target=draw_nothing).start()


def _memory_is_limited() -> bool:
    if sys.platform == "win32":
        return False
    import resource

    limits = (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    return any(resource.getrlimit(limit)[0] != resource.RLIM_INFINITY for limit in limits)


def _in_child(specs: Sequence[dict[str, Any]]) -> list[str]:
    try:
        done = subprocess.run(
            [sys.executable, "-Pc", _CHILD],
            input=json.dumps(specs).encode(),
            capture_output=True,
            timeout=_CHILD_SECONDS,
            check=True,
        )
    except (subprocess.SubprocessError, OSError) as error:
        raise ChartError(
            Phrase(
                "Charts cannot be drawn under this machine's limit on memory (ulimit).",
                "受本机的内存限制（ulimit），无法绘制图表。",
            ),
            hint=Phrase(
                "Drawing reserves about 70 GB of addresses, though it uses little memory.",
                "绘图实际占用的内存很少，但需要预留约 70 GB 的地址空间。",
            ),
        ) from error
    return json.loads(done.stdout)
