"""Builds the Python package's native module with the library's own Makefile."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildWithMake(build_ext):  # type: ignore[misc]
    def build_extension(self, extension: Extension) -> None:
        module = f"{self.build_temp}/python/libcol/_native.abi3.so"
        settings = [f"BUILD={self.build_temp}", f"PYTHON_INCLUDE={sysconfig.get_path('include')}"]
        environment = {"CFLAGS": "-O2", **os.environ}
        jobs = f"-j{os.cpu_count() or 1}"
        subprocess.run(["make", "-s", jobs, *settings, module], check=True, env=environment)
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(module, target)


[version] = re.findall(r'#define COL_VERSION "(.*)"', Path("libcol/include/col.h").read_text())
setup(
    version=version,
    ext_modules=[Extension("libcol._native", [], py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={"bdist_wheel": {"py_limited_api": "cp310"}, "build": {"build_base": "build/wheel"}},
)
