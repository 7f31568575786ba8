// The library agrees with the numbers that compiled programs hold. tests/surface has the layouts.
#include "check.h"

static void types_keep_their_numbers(void) {
  static const char* const names[] = {"bool", "i8",  "u8",   "i16", "u16", "i32",    "u32",   "i64",
                                      "u64",  "f16", "bf16", "f32", "f64", "f8e4m3", "f8e5m2"};
  static const size_t sizes[] = {1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8, 1, 1};
  for (WkDType type = 1; type <= 15; ++type) {
    CHECK(same_text(wk_dtype_name(type), names[type - 1]));
    CHECK(wk_dtype_size(type) == sizes[type - 1]);
  }
  CHECK(wk_dtype_name(WK_DTYPE_NONE) == NULL && wk_dtype_size(WK_DTYPE_NONE) == 0);
  CHECK(wk_dtype_name(16) == NULL && wk_dtype_size(UINT32_MAX) == 0);
}

static void error_codes_keep_their_numbers(void) {
  static const char* const names[] = {"none",           "invalid_argument", "unavailable",
                                      "unsupported",    "limit_exceeded",   "out_of_memory",
                                      "invalid_kernel", "compile_failed",   "kernel_fault",
                                      "device_failure", "device_lost",      "internal"};
  for (WkErrorCode code = 0; code <= 11; ++code) {
    CHECK(same_text(wk_error_code_name(code), names[code]));
  }
  CHECK(wk_error_code_name(12) == NULL);
}

void test_abi(void) {
  CHECK(wk_api_version() == WK_API_VERSION);
  CHECK(same_text(wk_version(), RELEASE));
  types_keep_their_numbers();
  error_codes_keep_their_numbers();
}
