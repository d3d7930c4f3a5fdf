"""`rowsift lint`."""

import argparse

SUMMARY = ""


def configure(parser: argparse.ArgumentParser) -> None: ...


def run(options: argparse.Namespace) -> int:
    raise NotImplementedError
