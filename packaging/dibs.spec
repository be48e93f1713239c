# The standalone build: `pyinstaller packaging/dibs.spec`, in an environment where dibs is installed.
# It is a folder, because a single file would unpack itself before every hook.

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

from dibs.textdiff.syntax.languages import LANGUAGES

grammars = [each.grammar.partition(":")[0] for each in LANGUAGES]
# Under `dibs try`, the user's own Python reads this from the disk.
python_startup = collect_data_files("dibs", include_py_files=True, includes=["**/python_startup/*.py"])
analysis = Analysis(
    ["standalone.py"],
    # Commands, hosts, grammars and Textual's widgets are imported by name.
    hiddenimports=[*collect_submodules("dibs"), *collect_submodules("textual.widgets"), *grammars],
    datas=[*collect_data_files("dibs"), *python_startup, (f"{SPECPATH}/../LICENSE", ".")],
    # Libraries import these only if they can, and some would be loaded at every start.
    excludes=["mypy", "pkg_resources", "pytest", "setuptools", "tkinter"],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, name="dibs", exclude_binaries=True)
COLLECT(program, analysis.binaries, analysis.datas, name="dibs")
