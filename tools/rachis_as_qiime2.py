"""Installed as `qiime2` in the 2026 test stack, where upstream's own alias is not to be had.

Each `qiime2.x` must be the very same object as `rachis.x`, or classes would exist twice.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec

import rachis


class SameModules:
    def find_spec(self, name, path=None, target=None):
        # rachis has its own importer for the plugins' Python API.
        ours = name.startswith("qiime2.") and not name.startswith("qiime2.plugins.")
        return ModuleSpec(name, self) if ours else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        sys.modules[module.__name__] = import_module(module.__name__.replace("qiime2", "rachis", 1))


sys.meta_path.insert(0, SameModules())
sys.modules[__name__] = rachis
