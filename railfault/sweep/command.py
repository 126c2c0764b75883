"""The `railfault` command. It loads each part only when that part is asked for."""

import contextlib
import importlib
import sys

from railfault import InputError, __version__, console

HELP = """\
Examples:
  railfault                                          all five papers, on simulated data
  railfault profile=quick results=some/folder        fewer trials and epochs; somewhere else
  railfault study=forecast data.path=faults.xlsx     one study on your own file
  railfault study=forecast data=ttc_subway           one study on a public data set
  railfault -m study=vibration model.sigma=0.1,0.2,0.4 seed=0,1,2     a sweep, with a summary
  railfault experiment=public                        all five on real public data
  railfault experiment=mine.yaml                     your own experiment
  railfault experiment=all                           every table and figure in results/

Studies:
  text         which unit failed, from the written record
  track        which segments will exceed their TQI limit
  multifault   which faults are present at once
  vibration    which engine cycles are abnormal
  forecast     how many failures next month

Settings, in Hydra's grammar:
  seed=0  data.*  model.*  evaluation.*      list a study's with: railfault settings STUDY
  data.columns.ROLE=HEADER                   where a header of yours is not recognised
  data.new=FILE                              cases to diagnose (text, multifault, vibration)
  data.previous=FOLDER                       check an earlier run's list against the file as it is now
  data.ask="..."  language=auto|en|zh        diagnose one sentence (text); the report's language
  evaluation.part=validation                 tune without touching the test part
  notebook=FILE                              run your edited copy of a chapter
  report=chapter|short|metrics               the whole lesson, the list to act on, or the scores alone
  dry_run=true  force=true  timeout=SECONDS  workers=N  launcher=parallel|serial|slurm
  key=a,b  key=range(0.1,0.5,0.1)  data=glob(*)      sweep a key; ~key puts it back to its default
  --cfg job  --info                          print the settings, or where they come from, and run nothing
  --config-dir FOLDER                        your own experiment/, data/, model/ or launcher/ files

Other commands:
  railfault example STUDY [FOLDER]           write a small file to fill in
  railfault fetch FOLDER [SET ...]           fill a folder with the public data, for RAILFAULT_DATA
  railfault fetch FOLDER --encoder [NAME]    store a sentence encoder there, for the text study
  railfault book [RESULTS]                   build results/index.html from the executed notebooks
  railfault assign --help                    make the students' copies of the assignments
  railfault grade --help                     grade a folder of submissions
  railfault --version
"""
_COMMANDS = dict.fromkeys(["settings", "example", "fetch", "book"], "railfault.sweep.subcommands")
_COMMANDS |= dict.fromkeys(["assign", "grade"], "railfault.course.command")


def _sweep(arguments: list[str]) -> int:
    """On a user's file, the kernel starts first: it then loads its libraries while the settings are checked."""
    from railfault.startup import collect_seldom, expected

    collect_seldom()
    with contextlib.ExitStack() as stack:
        if startup := expected(arguments):
            from railfault.sweep.kernel import started_early

            stack.enter_context(started_early(startup))
        from railfault.files import readable
        from railfault.sweep.arguments import read
        from railfault.sweep.runner import sweep

        return sweep(read([readable(word) for word in arguments]))


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    console.tolerate_any_encoding()
    try:
        if arguments and arguments[0] in _COMMANDS:
            command = getattr(importlib.import_module(_COMMANDS[arguments[0]]), arguments[0])
            return int(command(arguments[1:]) or 0)
        if {"-h", "--help", "--hydra-help", "help"} & set(arguments):
            print(HELP, end="")
            return 0
        if "--version" in arguments:
            print(f"railfault {__version__}")
            return 0
        return _sweep(arguments)
    except (InputError, OSError) as error:
        with contextlib.suppress(OSError):
            print(f"railfault: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nrailfault: stopped. The same command will do what is left.", file=sys.stderr)
        return 130
