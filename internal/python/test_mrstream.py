"""Tests of the installed wheel. .ci/checks/install runs them in a fresh virtual environment."""

from __future__ import annotations

import contextlib
import io
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import mrstream


class RunTest(unittest.TestCase):
    def setUp(self) -> None:
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        stack.callback(os.chdir, os.getcwd())
        os.chdir(folder)
        self.messages = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        Path("in").write_text("b\na\nb\n")

    def failure(self, args: Sequence[str]) -> mrstream.Error:
        with self.assertRaises(mrstream.Error) as caught:
            mrstream.run(args)
        return caught.exception

    def test_returns_the_report(self) -> None:
        report = mrstream.run([Path("in"), "-r", "@count", "-o", Path("my out")])
        self.assertEqual((report["status"], report["records_in"], report["records_out"]), ("succeeded", 3, 2))
        self.assertEqual(Path("my out/part-00000").read_text(), "a\t1\nb\t2\n")
        self.assertIn("mrstream: done in", self.messages.getvalue())

    def test_ignores_another_mrstream_on_path(self) -> None:
        Path("mrstream").write_text("#!/bin/sh\nexit 9\n")
        Path("mrstream").chmod(0o755)
        with mock.patch.dict(os.environ, PATH=os.getcwd()):
            self.assertEqual(mrstream.run(["in", "-o", "out"])["records_out"], 3)

    def test_error_carries_the_failed_task_and_survives_pickle(self) -> None:
        mapper = r"printf 'one\ntwo \303\251\377\n' >&2; exit 3"
        raised = self.failure(["in", "-m", mapper, "-o", "out"])
        for error in raised, pickle.loads(pickle.dumps(raised)):
            self.assertEqual((error.exit_status, error.command, error.stderr), (1, mapper, "one\ntwo é\ufffd"))
            self.assertRegex(error.input, r"^in\b")
            self.assertRegex(str(error), r"(?s)^mapper failed with exit status 3\n.*mrstream replay")
            self.assertEqual((error.report or {})["status"], "failed")

    def test_refused_job_has_a_message_and_no_report(self) -> None:
        for args, message in [
            (["in", "--ouptut", "x"], "^unknown flag --ouptut"),
            (["in", "-m"], "^--mapper needs a value"),
            # A note about the late input comes first.
            (["missing", "--then", "missing", "-m", "cat"], '^input "missing" does not exist'),
        ]:
            error = self.failure(args)
            self.assertRegex(str(error), message)
            self.assertEqual((error.exit_status, error.report, error.command, error.input), (2, None, "", ""))

    def test_killed_job_names_the_signal(self) -> None:
        error = self.failure(["in", "-m", "kill -9 $PPID", "-o", "out"])
        self.assertEqual((str(error), error.exit_status), ("mrstream was killed by signal 9", 137))

    def test_callers_reports_are_written_too(self) -> None:
        report = mrstream.run(["in", "-o", "out", "--report", "own.json"])
        self.assertEqual(json.loads(Path("own.json").read_text()), report)
        error = self.failure(["in", "-m", "mkdir late.json; cat", "-o", "late", "--report", "late.json"])
        self.assertRegex(str(error), "^the job is complete, but cannot write the report late.json")

    def test_steps_and_inputs_that_look_like_flags(self) -> None:
        Path("-x").write_text("c\n")
        report = mrstream.run([Path("./-x"), "-r", "@count", "--then", "--sort", "2nr", "-o", "out", "--", "-x", "in"])
        self.assertEqual((report["job"]["inputs"], len(report["steps"])), (["./-x", "-x", "in"], 2))

    def test_refuses_what_is_no_list_of_words(self) -> None:
        wrong: list[Any] = ["in -o out", b"in", Path("in"), ["in", "--reducers", 4]]
        for args in wrong:
            self.assertRaises(TypeError, mrstream.run, args)

    def test_job_shares_stdin_and_stdout(self) -> None:
        caller = "import mrstream; print('before'); print(mrstream.run(['-r', '@count'])['records_out'])"
        done = subprocess.run([sys.executable, "-c", caller], input="b\nb\n", capture_output=True, text=True)
        self.assertEqual(done.stdout, "before\nb\t2\n1\n")

    def test_exception_in_the_wait_stops_the_job_and_keeps_its_work(self) -> None:
        def time_out(*_: object) -> None:
            raise TimeoutError

        self.addCleanup(signal.signal, signal.SIGUSR1, signal.signal(signal.SIGUSR1, time_out))
        reducer = f"if mkdir first; then kill -USR1 {os.getpid()}; sleep 600; fi; cat"
        args = ["in", "-m", "cat", "-r", reducer, "-o", "out", "--report", "own.json"]
        self.assertRaises(TimeoutError, mrstream.run, args)
        self.assertEqual(json.loads(Path("own.json").read_text())["status"], "interrupted")
        self.assertIn("--resume", self.messages.getvalue())
        resumed = mrstream.run([*args, "--resume"])
        self.assertEqual([attempt["phase"] for attempt in resumed["attempts"]], ["reduce"])


if __name__ == "__main__":
    unittest.main()
