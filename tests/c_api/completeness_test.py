"""C has every enumerator that C++ has, and each function has a test."""

import re
import unittest
from pathlib import Path

from header import CONSTANTS, FUNCTIONS, INCLUDE, code_of

HERE = Path(__file__).resolve().parent
OPERATIONS = code_of(*sorted(INCLUDE.glob("ops/*.h")))
PREFIXES = {
    "Activation": "WK_ACTIVATION_",
    "AddressSpace": "WK_ADDRESS_SPACE_",
    "BlockFormat": "WK_BLOCK_FORMAT_",
    "DType": "WK_DTYPE_",
    "DeviceKind": "WK_DEVICE_KIND_",
    "ErrorCode": "WK_ERROR_",
    "Provider": "WK_PROVIDER_",
    "ShaderBindingKind": "WK_SHADER_BINDING_KIND_",
    "Tier": "WK_TIER_",
}


class Completeness(unittest.TestCase):
    def test_every_enumerator_has_a_constant_in_the_same_order(self) -> None:
        code = code_of(*INCLUDE.glob("*.h")) + OPERATIONS
        enums = dict(re.findall(r"enum class (\w+) : \S+ \{(.*?)\}", code))
        self.assertLessEqual(set(re.findall(r"enum class (\w+)", OPERATIONS)), set(PREFIXES))
        for enum, prefix in PREFIXES.items():
            names = re.findall(r"\w+", enums[enum].replace("boolean", "bool"))
            first = 1 if enum in ("DType", "ErrorCode") else 0
            found = [CONSTANTS.get(prefix + name.upper()) for name in names]
            self.assertEqual(found, list(range(first, first + len(names))), enum)

    def test_every_function_is_called_by_a_test(self) -> None:
        called = set(re.findall(r"wk_\w+", code_of(*HERE.glob("c/*.c"), *HERE.glob("*.cpp"))))
        self.assertEqual(set(FUNCTIONS) - called, set())
