// Parses, runs the pass, and compares the texts.
#include "passes/before_after.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ir/text.h"
#include "ir/verify.h"
#include "passes/simplify.h"
#include "support/format.h"

namespace wavekiln::test {
namespace {

std::string normal_text(ir::Module module) {
  ir::verify(module);
  passes::simplify(module);
  std::vector<ir::Inst>& body = module.body.body;
  const auto rest =
      std::ranges::find_if(body, [](const ir::Inst& it) { return it.op != ir::Op::constant; });
  std::ranges::sort(body.begin(), rest, {}, [&](const ir::Inst& it) {
    return std::pair(ir::print(module.types, module.type_id(it.result())), it.immediates[0]);
  });
  return ir::print(module);
}

}  // namespace

ir::Module kernel_with(const std::string& body) {
  std::string source = R"(kernel "k" thread compute group(64, 1, 1) subgroup(32) {
    param %out "" : ptr<global, array<u32, 0, 4>>
    param %in "" read_only : ptr<global, array<u32, 0, 4>>
    param %table "" read_only : ptr<uniform, array<u32, 16, 4>>
    param %x "" : u32  param %y "" : u32  param %s "" : i32  param %f "" : f32
    %t = builtin [local_index, 0] : u32
    %p = element %out, %t : ptr<global, u32>
  )";
  for (int i = 0; i < 10; ++i) source += text("%{0} = constant [{0}] : u32\n", i);
  return ir::parse(source + body + "\nreturn\n}");
}

void expect_becomes(const Pass& pass, const std::string& before, const std::string& after) {
  ir::Module module = kernel_with(before);
  pass(module);
  EXPECT_EQ(normal_text(std::move(module)), normal_text(kernel_with(after))) << before;
}

}  // namespace wavekiln::test
