// Cooperative matrices against products on the host. The numbers are small, so all is exact.
#include "shaders/shaders.h"
#include "spirv/reader/read.h"

namespace {

namespace reader = wk::spirv::reader;
using wk::DType;

constexpr std::size_t stride = 64;
constexpr std::size_t whole = stride * stride;

/// The cases of the shader.
enum class Case : std::uint8_t { into_floats, into_halves, wrapping, saturating };

std::vector<double> whole_numbers(std::size_t count, unsigned seed, double low, double high) {
  std::vector<double> numbers = random_numbers(DType::f64, count, seed, low, high);
  for (double& number : numbers) number = std::round(number);
  return numbers;
}

double outcome(Case which, double product, double sum) {
  switch (which) {
    case Case::into_floats: return product + sum;
    case Case::into_halves: return 2 * product + 3 - std::abs(sum);
    case Case::wrapping: return static_cast<std::int32_t>(static_cast<std::int64_t>(product + sum));
    default: return std::clamp<double>(product + sum, INT32_MIN, INT32_MAX);
  }
}

class SubgroupMatrices : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_SUBGROUPS();
    REQUIRE_TYPE(wk::Float16);
    REQUIRE_TYPE(std::int8_t);
  }

  static reader::MatrixShape fastest() {
    return reader::matrix_shapes(device().info().subgroup_size)[0];
  }

  /// A bit of `by_columns` is set for each of a, b and the sum that is stored column by column.
  static void check(Case which, const reader::MatrixShape& shape, unsigned by_columns,
                    const std::string& form) {
    const bool real = which <= Case::into_halves;
    const auto a = real ? whole_numbers(whole, 1, -4, 4) : whole_numbers(whole, 1, -128, 127);
    const auto b = real ? whole_numbers(whole, 2, -4, 4) : whole_numbers(whole, 2, 0, 255);
    std::vector<double> expected = whole_numbers(2 * whole, 3, -99, 99);
    for (double& sum : expected) sum += real ? 0 : sum < 0 ? 200.0 + INT32_MIN : INT32_MAX - 200;
    const DType type = !real ? DType::i32 : which == Case::into_floats ? DType::f32 : DType::f16;
    const wk::Tensor sums = to_device(type, expected, {2 * whole});
    wk::ShaderArguments arguments;
    arguments.bind(0, to_device(real ? DType::f16 : DType::i8, a, {whole}))
        .bind(1, to_device(real ? DType::f16 : DType::u8, b, {whole}))
        .bind(2, sums);
    std::uint32_t id = 0;
    for (const std::uint32_t value :
         {2 * device().info().subgroup_size, static_cast<std::uint32_t>(which), shape.rows,
          shape.columns, shape.depth, by_columns & 1, by_columns >> 1 & 1, by_columns >> 2}) {
      arguments.specialize(id++, value);
    }
    wk::Shader::from_file(module_path("glsl/subgroup_matrices", form))
        .launch(device(), 1, arguments);

    const auto at = [&](unsigned matrix, std::size_t row, std::size_t column) {
      return (by_columns >> matrix & 1) != 0 ? column * stride + row : row * stride + column;
    };
    for (std::size_t i = 0; i < std::size_t{shape.rows} * shape.columns; ++i) {
      const std::size_t row = i / shape.columns;
      const std::size_t column = i % shape.columns;
      double product = 0;
      for (std::size_t k = 0; k < shape.depth; ++k)
        product += a[at(0, row, k)] * b[at(1, k, column)];
      for (const std::size_t first : {std::size_t{0}, whole}) {
        double& sum = expected[first + at(2, row, column)];
        sum = outcome(which, product, sum);
      }
    }
    EXPECT_TRUE(all_close(to_host(sums), expected, 0)) << "layouts " << by_columns;
  }
};

TEST_F(SubgroupMatrices, AreMultipliedInEitherLayout) {
  check(Case::into_floats, fastest(), 0b110, "plain");
  check(Case::into_floats, fastest(), 0b001, "debug");
  check(Case::into_floats, {16, 8, 32}, 0b000, "optimized");
  check(Case::into_floats, {32, 32, 32}, 0b111, "plain");
  check(Case::into_floats, {8, 8, 8}, 0b010, "plain");
}

TEST_F(SubgroupMatrices, TakeArithmeticConversionsAndArraysOfWords) {
  check(Case::into_halves, fastest(), 0b110, "plain");
  check(Case::into_halves, {8, 16, 8}, 0b000, "optimized");
}

TEST_F(SubgroupMatrices, OfBytesKeepTheirSignsAndMaySaturate) {
  check(Case::wrapping, {fastest().rows, fastest().columns, 32}, 0b110, "plain");
  check(Case::saturating, {8, 8, 16}, 0b001, "optimized");
}

TEST(ReaderOfMatrices, RefusesSidesAndWorkgroupsThatDoNotSuitTheSubgroup) {
  const auto read = [](std::uint32_t threads, std::uint32_t rows) {
    return [=] {
      reader::read(module_words("glsl/subgroup_matrices"),
                   {.constants = {{0, threads}, {2, rows}}, .subgroup_size = 32});
    };
  };
  EXPECT_NO_THROW(read(32, 16)());
  EXPECT_TRUE(
      throws(wk::ErrorCode::unsupported, "matrices of 12x16 f16 in subgroups of 32", read(32, 12)));
  EXPECT_TRUE(throws(wk::ErrorCode::limit_exceeded, "4096 elements", read(32, 1 << 30)));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_kernel, "48 threads is not made of whole subgroups",
                     read(48, 16)));
}

}  // namespace
