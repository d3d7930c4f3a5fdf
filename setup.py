"""Put the workflow inside the package, so that the wheel adds a single top-level name."""

import runpy
import shutil
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

HERE = Path(__file__).parent


class BuildWithWorkflow(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            # Importing it would need PySpark, which a build does not have.
            workflow = runpy.run_path(str(HERE / "rowsift" / "cli" / "study.py"))
            target = Path(self.build_lib, "rowsift", workflow["PACKAGED"])
            shutil.rmtree(target, ignore_errors=True)
            workflow["copy"](HERE, target)


setup(cmdclass={"build_py": BuildWithWorkflow})
