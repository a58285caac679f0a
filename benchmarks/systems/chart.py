"""Medians as bars on a log scale, in SVG."""

import math
from html import escape

from benchmarks.timing import show

LEFT, DECADE, ROW = 170, 80, 20


def chart(title, panels):
    """`panels` maps a heading to each system's seconds."""
    marks, y = [f'<text x="10" y="22" font-weight="bold">{escape(title)}</text>'], 26
    for heading, times in panels.items():
        y += ROW + 8
        marks.append(f'<text x="10" y="{y}" font-weight="bold">{escape(heading)}</text>')
        for name, seconds in sorted(times.items(), key=lambda pair: pair[1]):
            y += ROW
            width = max(2, round(DECADE * math.log10(seconds / 1e-6)))
            colour = "#1f6f5c" if name.startswith("Troth") else "#b9c0c7"
            marks += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LEFT}" y="{y - 12}" width="{width}" height="15" fill="{colour}"/>',
                f'<text x="{LEFT + width + 6}" y="{y}">{show(seconds)}</text>',
            ]
    y += ROW + 6
    for decade, label in enumerate(["1 µs", "10 µs", "100 µs", "1 ms", "10 ms", "100 ms", "1 s", "10 s"]):
        marks.append(f'<text x="{LEFT + DECADE * decade}" y="{y}" text-anchor="middle">{label}</text>')
    frame = f'viewBox="0 0 800 {y + 12}" font-family="sans-serif" font-size="13" fill="#222"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>'
    return "\n".join([opening, '<rect width="100%" height="100%" fill="#fff"/>', *marks, "</svg>\n"])
