"""Text that is hard to read on its background, by WCAG 2's measure."""

import math
from collections.abc import Iterator, Sequence

from coloraide import Color

from recall.finding import Finding
from recall.generate.ui import values
from recall.generate.ui.components import Component
from recall.generate.ui.tokens import DesignSystem, Token

_AA = 4.5


def page(design: DesignSystem) -> dict[str, Token]:
    """The colours behind and around components, if tokens have the customary names."""
    for name in ("background", "surface"):
        if background := design.tokens.get(f"colors.{name}"):
            text = design.tokens.get(f"colors.on-{name}")
            return {"background-color": background} | ({"color": text} if text else {})
    return {}


def warnings(design: DesignSystem, components: Sequence[Component], path: str) -> Iterator[Finding]:
    around = page(design)
    for component in components:
        for states, entry in component.entries.items():
            # WCAG exempts what is disabled.
            if "disabled" in states or not entry.styles.keys() & {"color", "background-color"}:
                continue
            styles = dict(around)
            for others, more in component.styles.items():
                styles |= more if set(others) <= set(states) else {}
            layers = [styles.get("color"), styles.get("background-color")]
            ratio = _ratio(*layers, around.get("background-color"))
            if component.kind.element != "hr" and ratio is not None and ratio < _AA:
                shown = f"{math.floor(ratio * 100) / 100:.2f}"
                message = f"`{entry.name}` has a text contrast of {shown}:1; WCAG AA asks for 4.5:1"
                yield Finding(path, entry.line, "low-contrast", message)


def _ratio(*layers: Token | None) -> float | None:
    """The contrast of the top layer with those under it, or None if we cannot know it."""
    text, *under = (values.colour(layer.resolved) if layer else None for layer in layers)
    behind = []
    for colour in under:
        if text is None or colour is None:
            break
        behind.append(colour.convert("srgb").fit(method="clip"))
        if colour.alpha() == 1:
            background = Color.layer(behind, space="srgb")
            ink = text.convert("srgb").fit(method="clip")
            return Color.layer([ink, background], space="srgb").contrast(background)
    return None
