"""A report as HTML: a file of its own, or a cell's output in a notebook. It holds no script."""

from rowsift.render.page.document import SIGNATURE, document, fragment

__all__ = ["SIGNATURE", "document", "fragment"]
