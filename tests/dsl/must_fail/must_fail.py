"""Usage: must_fail.py INCLUDE_FOLDER COMPILER

Each mistake in mistakes.txt fails to compile, with a short error that names its line and its cure.
The headers take most of a compilation, so all cases share one.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

INCLUDE, COMPILER = sys.argv[1:]
IS_CLANG = "clang" in Path(COMPILER).name
LONGEST_ERROR = 16
START = """#include <wavekiln/wavekiln.h>
namespace wk = wavekiln;
"""
FUNCTION = """
void case_{number}(wk::Device device, wk::Buffer<float> floats, wk::Buffer<int> ints,
    wk::Kernel<float, wk::Span<float>> scale, wk::Span<float> x, wk::Span<const float> in,
    wk::Val<float> f, wk::Val<int> n, wk::Matrix<float> c, wk::ImageView<wk::Vec4f> image,
    wk::ImageView<const wk::Vec4f> picture, wk::Val<wk::Sampler> sampler) {{
#line 1 "case_{number}.cpp"
{code}
}}
"""
# It must draw no warning either, as an option that is left out would without an initialiser.
CORRECT = """x[0] = wk::select((!(f > 0)) & (n == 1), f, 0);
wk::Tensor t = device.tensor({1.F, 2.F});
wk::matmul(t, t, {.tf32 = true}), wk::sum(t, {.keep_axis = true}), wk::rms_norm(t, {.out = t});
"""


def errors_of(codes):
    flags = ["-std=c++20", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wno-unused"]
    flags += ["-Wno-unused-parameter", *(["-ferror-limit=0"] if IS_CLANG else [])]
    source = START + "".join(FUNCTION.format(number=n, code=code) for n, code in enumerate(codes))
    return subprocess.run(
        [COMPILER, *flags, "-I", INCLUDE, "-x", "c++", "-"],
        input=source,
        capture_output=True,
        text=True,
        env={**os.environ, "LC_ALL": "C"},
    ).stderr


def diagnostics(errors):
    """Each error, with the lines that lead up to it and its notes."""
    found = [[]]
    for line in errors.splitlines():
        if re.match(r"\s+from |In file|\S+: (In function|At global scope)", line):
            continue
        starts = re.search(r": (error:|warning:|In instantiation of)", line)
        if starts and any(re.search(": (error|warning):", earlier) for earlier in found[-1]):
            found.append([])
        found[-1].append(line)
    return found


def main():
    text = Path(__file__).with_name("mistakes.txt").read_text()
    cases = [part.splitlines() for part in text.strip().split("\n\n")[1:]]
    complaints = errors_of([CORRECT])
    assert not complaints, f"correct code must compile:\n{complaints}"
    everything = diagnostics(errors_of([code for code, _ in cases]))
    failed = False
    for number, (code, words) in enumerate(cases):
        own = [one for one in everything if any(f"case_{number}.cpp:1" in line for line in one)]
        lines = own[0] if own else []
        said = [line for line in lines if words.startswith("~") or ": error:" in line]
        is_short = IS_CLANG or len(lines) <= LONGEST_ERROR  # clang lists every other overload
        if is_short and any(words.lstrip("~") in line for line in said):
            continue
        print(f"{code}\nwanted a short error with `{words}`, and got:", *lines, sep="\n")
        failed = True
    return 1 if failed or not cases else 0


sys.exit(main())
