"""Build HTML in which every plain string is escaped, so that no record can become markup."""

from html import escape


class Markup(str):
    """A string that is HTML already."""


def element(name: str, *children: str, **attributes: object) -> Markup:
    """An attribute's `_` becomes `-`, and a last one is dropped, as in `class_`."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
    )
    content = "".join(child if isinstance(child, Markup) else escape(child) for child in children)
    return Markup(f"<{name}{listed}>{content}</{name}>")
