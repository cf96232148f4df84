"""Compiles the translations whenever the package is built or installed."""

import runpy
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class CompileTranslations(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        runpy.run_path(f"{self.root}/clustervet/i18n/compiling.py", run_name="__main__")
        build_data["artifacts"].append("*.mo")
