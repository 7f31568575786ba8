// Parts of the IR that the C++ language does not reach, run through the back-end interface.
#include "conformance/conformance.h"
#include "ir/text.h"
#include "passes/simplify.h"
#include "runtime/device_state.h"

namespace {

using std::uint32_t;

/// Runs one workgroup of 24 over `data`, which the kernel sees as `%data` of type `pointee`.
std::vector<uint32_t> run(const std::string& body, const std::vector<uint32_t>& data,
                          const std::string& pointee = "array<u32, 0, 4>") {
  std::string source = "kernel \"test\" thread compute group(24, 1, 1) subgroup(0) {\n";
  source += "param %data \"data\" : ptr<global, " + pointee + ">\n";
  for (int i = 0; i < 10; ++i) {
    source += "%" + std::to_string(i) + " = constant [" + std::to_string(i) + "] : u32\n";
  }
  wk::ir::Module module =
      wk::ir::parse(source + "%t = builtin [local_index, 0] : u32\n" + body + "return\n}");
  wk::passes::simplify(module);
  const auto buffer = device().upload(data);
  const wk::detail::Block& block = *wk::detail::Access::memory(buffer).block();
  const std::array arguments{wk::hal::Argument{block.piece.allocation.get(), block.bytes}};
  wk::hal::Device& backend = *wk::detail::Access::state(device()).device;
  backend.queue().launch(*backend.compile(std::move(module)), {1, 1, 1}, arguments);
  return buffer.download();
}

/// `body` leaves each thread's result in %result.
void expect_results(const std::string& body, const std::function<uint32_t(uint32_t)>& on_host) {
  std::vector<uint32_t> expected = counting<uint32_t>(24);
  std::ranges::transform(expected, expected.begin(), on_host);
  EXPECT_EQ(run(body + "%out = element %data, %t : ptr<global, u32>\nstore %out, %result\n",
                std::vector<uint32_t>(24)),
            expected);
}

TEST(Ir, JumpsLeaveSeveralConstructsAtOnce) {
  expect_results(R"(
    %result = scope ^all : u32 {
      %sum = for ^outer [0] %0, %5, %1, %0 : u32 (%a : u32, %before : u32) {
        %inner = loop ^inner %0, %before : u32 (%b : u32, %total : u32) {
          %product = multiply %a, %b : u32
          %found = equal %product, %t : bool
          if ^1 %found {
            exit ^all %total
          } {
            exit ^1
          }
          %more = add %total, %t : u32
          %step = add %b, %1 : u32
          %gap = remainder %t, %7 : u32
          switch ^2 [3, 5] %b {
            %skips = less %gap, %2 : bool
            if ^3 %skips {
              next ^outer %more
            } {
              exit ^2
            }
            exit ^2
          } {
            %stops = equal %gap, %a : bool
            if ^4 %stops {
              exit ^outer %more
            } {
              exit ^inner %total
            }
            exit ^2
          } {
            exit ^2
          }
          next ^inner %step, %more
        }
        %raised = add %inner, %1 : u32
        next ^outer %raised
      }
      %scaled = multiply %sum, %9 : u32
      exit ^all %scaled
    }
  )",
                 [](uint32_t t) {
                   uint32_t total = 0;
                   for (uint32_t a = 0; a < 5; ++a) {
                     for (uint32_t b = 0;; ++b, total += t) {
                       if (a * b == t) return total;
                       if (b == 5 && t % 7 == a) return (total + t) * 9;
                       if ((b == 3 && t % 7 < 2) || b == 5) {
                         total += b == 3 ? t : 1;
                         break;
                       }
                     }
                   }
                   return total * 9;
                 });
}

TEST(Ir, AnIfMayBeLeftFromDeepInside) {
  expect_results(R"(
    %odd = and %t, %1 : u32
    %is_odd = equal %odd, %1 : bool
    %result = if ^if %is_odd : u32 {
      for ^for [0] %0, %9, %3 (%i : u32) {
        %past = less %t, %i : bool
        if ^test %past {
          exit ^if %i
        } {
          next ^for
        }
        next ^for
      }
      exit ^if %9
    } {
      %case = switch ^switch [0, 4] %t : u32 {
        exit ^switch %7
      } {
        exit ^if %8
      } {
        exit ^switch %t
      }
      %twice = add %case, %case : u32
      exit ^if %twice
    }
  )",
                 [](uint32_t t) {
                   if (t % 2 == 1) return t < 3 ? 3U : t < 6 ? 6U : 9U;
                   return t == 0 ? 14 : t == 4 ? 8 : 2 * t;
                 });
}

TEST(Ir, VectorsAreLoadedComputedAndStoredWhole) {
  REQUIRE(barriers);
  const std::vector<uint32_t> result = run(R"(
    %stage = variable [16, 0] : ptr<shared, array<u32, 96, 4>>
    %first = multiply %t, %4 : u32
    %at = element %data, %first : ptr<global, u32>
    %four = load %at : vec<u32, 4>
    %divisors = compose %0, %1, %2, %t : vec<u32, 4>
    %quotients = divide %four, %divisors : vec<u32, 4>
    %limit = constant [20] : vec<u32, 4>
    %small = less %quotients, %limit : vec<bool, 4>
    %real = convert %four : vec<f32, 4>
    %doubled = add %real, %real : vec<f32, 4>
    %whole = convert %doubled : vec<u32, 4>
    %chosen = select %small, %quotients, %whole : vec<u32, 4>
    %staged = element %stage, %first : ptr<shared, u32>
    store %staged, %chosen
    barrier [workgroup, workgroup, acquire_release, 2]
    %other = xor %first, %4 : u32
    %theirs = element %stage, %other : ptr<shared, u32>
    %swapped = load %theirs : vec<u32, 4>
    store %at, %swapped
  )",
                                           counting<uint32_t>(96));
  for (uint32_t i = 0; i < 96; ++i) {
    const uint32_t divisor = i % 4 == 3 ? i / 4 : i % 4;
    const uint32_t quotient = divisor == 0 ? 0 : i / divisor;
    EXPECT_EQ(result[i ^ 4], quotient < 20 ? quotient : 2 * i) << i;
  }
}

TEST(Ir, StructuresKeepTheirOffsetsAndStrides) {
  const std::string record = "struct<u32 @ 4, array<u32, 2, 8> @ 12>";
  const std::vector<uint32_t> result =
      run("%record = element %data, %t : ptr<global, " + record + R"(>
      %head = member [0] %record : ptr<global, u32>
      %list = member [1] %record : ptr<global, array<u32, 2, 8>>
      %which = and %t, %1 : u32
      %item = element %list, %which : ptr<global, u32>
      %value = load %item : u32
      store %head, %value
  )",
          counting<uint32_t>(std::size_t{24} * 8), "array<" + record + ", 0, 32>");
  std::vector<uint32_t> expected = counting<uint32_t>(std::size_t{24} * 8);
  for (uint32_t t = 0; t < 24; ++t) expected[t * 8 + 1] = t * 8 + 3 + t % 2 * 2;
  EXPECT_EQ(result, expected);
}

}  // namespace
