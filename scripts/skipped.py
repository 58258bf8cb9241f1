"""Says how many tests were skipped, grouped by reason. Usage: skipped.py CTEST_JUNIT_FILE"""
import re
import sys
from collections import Counter
from xml.etree import ElementTree


def reason(test: ElementTree.Element) -> str:
    """GTEST_SKIP's message, or else ctest's."""
    printed = re.search(r": Skipped\n([^[\n].*)", test.findtext("system-out", ""))
    return printed[1] if printed else test.findall("skipped")[0].get("message", "no reason given")


def main() -> None:
    tests = ElementTree.parse(sys.argv[1]).findall("testcase")
    skipped = [test for test in tests if test.find("skipped") is not None]
    print(f"\n{len(skipped)} of {len(tests)} tests were skipped{':' if skipped else '.'}")
    for why, count in Counter(map(reason, skipped)).most_common():
        print(f"{count:5}  {why}")


if __name__ == "__main__":
    main()
