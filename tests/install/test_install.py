"""Each way to install libcol, used outside the checkout. Run these with `make test-install`.

The tarball and the git URL hold the last commit, not the working tree.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from programs import BIN, ROOT

TEXT = "id\tcity\n" + "".join(f"{i}\t{['Oslo', 'Lima'][i % 2]}\n" for i in range(1000))
JOBS = f"-j{os.cpu_count()}"


@pytest.fixture(autouse=True)
def outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("PYTHONPATH", "MAKEFLAGS", "BUILD"):
        monkeypatch.delenv(name, raising=False)


def run(*command, **environment):
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout


def make(*arguments):
    return run(
        "make", "-s", JOBS, "-C", ROOT, f"BUILD={os.path.relpath(BIN.parent, ROOT)}", *arguments
    )


def check_tools(prefix):
    Path("in.tsv").write_text(TEXT)
    run(prefix / "bin/colconvert", "in.tsv", "-o", "out.orc", "--bloom", "id")
    assert "city" in run(prefix / "bin/coldump", "--verify", "out.orc")
    query = "SELECT city FROM 'out.orc' WHERE id = 7"
    assert run(prefix / "bin/colquery", query).split() == ["city", "Lima"]
    pages = {page.name.split(".")[0] for page in (prefix / "share/man/man1").iterdir()}
    assert pages == {"colconvert", "coldump", "colquery"}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("compiler", ["cc -std=c11", "c++ -std=c++11 -x c++"])
def test_examples(prefix, compiler, static):
    options = ["--cflags", "--libs", *["--static"] * static, "libcol"]
    flags = run("pkg-config", *options, PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig").split()
    if static:
        flags[flags.index("-lcol")] = "-l:libcol.a"
    for name in ("write", "read"):
        source = ROOT / f"examples/{name}.c"
        run(*compiler.split(), "-Wall", "-Wextra", "-Werror", source, *flags, "-o", name)
    libraries = "" if static else f"{prefix}/lib"
    run("./write", "r.orc", LD_LIBRARY_PATH=libraries)
    printed = run("./read", "r.orc", "id >= 95000", LD_LIBRARY_PATH=libraries)
    assert printed == "5000 readings, mean 19.875\nthe indexes left 10000 rows to read\n"


def test_uninstall_removes_what_install_staged(tmp_path):
    stage = tmp_path / "a stage"
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/col")
    check_tools(stage / "opt/col")
    assert "prefix=/opt/col\n" in (stage / "opt/col/lib/pkgconfig/libcol.pc").read_text()
    assert "[libcol.so.0]" in run("readelf", "-d", stage / "opt/col/lib/libcol.so")
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/col")
    assert [path for path in stage.rglob("*") if not path.is_dir()] == []


def test_debian_package(tmp_path):
    make("deb", f"DIST={tmp_path}")
    [package] = tmp_path.glob("libcol_*.deb")
    assert "libsnappy" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, "root")
    check_tools(tmp_path / "root/usr")


def test_tarball(tmp_path):
    make("dist", f"DIST={tmp_path}")
    [tarball] = tmp_path.glob("libcol-*.tar.gz")
    run("tar", "-xzf", tarball)
    source = tarball.name.removesuffix(".tar.gz")
    run("make", "-s", JOBS, "-C", source, "CFLAGS=-O0", "install", f"PREFIX={tmp_path}/usr")
    check_tools(tmp_path / "usr")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_python_package(tmp_path, monkeypatch, source):
    monkeypatch.setenv("CFLAGS", "-O0")  # The library is built anew each time.
    if source == "wheel":
        make("wheel", f"DIST={tmp_path}")
        [package] = tmp_path.glob("libcol-*-cp310-abi3-*.whl")
    else:
        package = f"git+file://{ROOT}"
    options = ["--no-build-isolation", "--no-index", "--target", "site"]
    run(sys.executable, "-m", "pip", "install", *options, package)
    Path("in.tsv").write_text(TEXT)
    job = """if True:
        import libcol, pyarrow as pa, pyarrow.csv as csv
        rows = csv.read_csv("in.tsv", parse_options=csv.ParseOptions(delimiter="\\t"))
        libcol.write(rows, "out.orc", bloom="id")
        print(pa.table(libcol.scan("out.orc", where="id = 7"))["city"][0])
        print(pa.table(libcol.query("SELECT max(id) FROM 'out.orc'"))[0][0], libcol.__file__)
    """
    printed = run(sys.executable, "-c", job, PYTHONPATH="site").split()
    assert printed == ["Lima", "999", f"{tmp_path}/site/libcol/__init__.py"]
    assert {"py.typed", "_native.pyi"} <= {file.name for file in Path("site/libcol").iterdir()}
