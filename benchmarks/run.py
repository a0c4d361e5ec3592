"""Call a function CALL_COUNT times, and print its last result and that call's duration as JSON.

usage: python -m benchmarks.run CALL_COUNT MODULE:FUNCTION [ARGUMENTS]
"""

import json
import sys
import time
from importlib import import_module

call_count, target, *arguments = sys.argv[1:]
module_name, function_name = target.split(":")
for _ in range(int(call_count)):
    start = time.perf_counter()
    result = getattr(import_module(f"benchmarks.{module_name}"), function_name)(*arguments)
print(json.dumps(result | {"call_seconds": time.perf_counter() - start}))
