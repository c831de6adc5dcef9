"""Starts iron's hook in a watched Python, and then the sitecustomize that this one hides.

Every release of Python must be able to read this file.
"""

import os
import sys

if sys.version_info >= (3, 8) and sys.implementation.name == "cpython":
    import iron_reach

    iron_reach.install()

sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
