"""Charts as image files."""

import re

import vl_convert

from steelyard.core.errors import InputError
from steelyard.core.messages import Phrase
from steelyard.language.tokens import HAN

_SCALE = 3  # pixels for each of the SVG's, so that a chart stays sharp in print


def png_of(svg: str) -> bytes:
    if re.search(f"[{HAN}]", svg) and not can_draw_chinese():
        raise InputError(
            Phrase(
                "This machine has no Chinese font, so a PNG would show boxes for the labels.",
                "本机没有中文字体，PNG 中的文字会变成方框。",
            ),
            hint=Phrase(
                "Install one (Noto Sans CJK), export SVG, or use the report's PNG buttons.",
                "请安装中文字体（如 Noto Sans CJK），或导出 SVG，或使用报告中的 PNG 按钮。",
            ),
        )
    return vl_convert.svg_to_png(svg, scale=_SCALE)


def can_draw_chinese() -> bool:
    """Draw two Chinese characters: with no font for them, both come out as the same box."""
    picture = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="20" height="20">'
        '<text y="16" font-family="sans-serif" font-size="16">{}</text></svg>'
    )
    return len({vl_convert.svg_to_png(picture.format(char)) for char in "杆秤"}) == 2
