#!/usr/bin/env python3
"""Stands in for unplan under a scorer that passes a plan and `--sql`, and runs the static route on that SQL alone.

score --bin 'tools/claims/static_route.py target/release/unplan' --context full --form simple
"""

import os
import sys

binary, command, _plan, *flags = sys.argv[1:]
if "--sql" not in flags:
    sys.exit("no SQL text: a static parser has nothing to read")
flags.remove("--sql")
os.execv(binary, [binary, command, *flags])
