"""Runs a Python Pulumi program, with the flags that the Node SDK's runner takes."""

import argparse
import asyncio
import runpy

import pulumi

parser = argparse.ArgumentParser()
for setting in ("engine", "monitor", "organization", "project", "stack"):
    parser.add_argument(f"--{setting}", required=True)
parser.add_argument("--parallel", type=int)
parser.add_argument("--dry-run", action="store_true")
parser.add_argument("program")
settings = vars(parser.parse_args())
program: str = settings.pop("program")


def run_program() -> None:
    runpy.run_path(program, run_name="__main__")


async def main() -> None:
    pulumi.runtime.configure(pulumi.runtime.Settings(**settings))
    await pulumi.runtime.run_in_stack(run_program)


asyncio.run(main())
