// The Verilog for small kernels, and what is refused. tests/backends/fpga lints and runs circuits.
#include "emit/verilog/source.h"
#include "ir/text.h"
#include "support/format.h"
#include "throws.h"

namespace wavekiln::emit::verilog {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A kernel with a buffer %out, a u32 %n, the thread's index %i and its element %p.
ir::Module kernel(const std::string& body, unsigned subgroup_size = 0) {
  return ir::parse(text(R"(kernel "k" thread compute group(64, 1, 1) subgroup({}) {{
      param %out "out" : ptr<global, array<u32, 0, 4>>
      param %n "n" : u32
      text "a report"
      %i = builtin [global_id, 0] : u32
      %p = element %out, %i : ptr<global, u32>
      {}
      return
    }})",
                        subgroup_size, body));
}

std::size_t count(const std::string& text, const std::string& part) {
  std::size_t found = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

constexpr const char* two_products = R"(
    %a = multiply %i, %n : u32 at "/home/user/cube.cpp":7
    %b = multiply %a, %i : u32 at "/home/user/cube.cpp":8
    store %p, %b)";

TEST(Verilog, NamesParametersAndSourceLines) {
  EXPECT_THAT(generate(kernel(two_products)).text,
              AllOf(HasSubstr("wire [31:0] p0_out;"), HasSubstr("wire [31:0] p1_n;"),
                    HasSubstr("// From cube.cpp:7\n"), HasSubstr("// From cube.cpp:8\n")));
}

TEST(Verilog, HoldsOnlyTheLibraryModulesThatItUses) {
  EXPECT_THAT(generate(kernel(two_products)).text,
              AllOf(HasSubstr("module wk_multiply "), HasSubstr("module wk_queue "),
                    Not(HasSubstr("wk_float")), Not(HasSubstr("wk_read_port")),
                    Not(HasSubstr("lint_off"))));
}

TEST(Verilog, APipelineHasAUnitForEachOperationAndAStateMachineSharesOne) {
  const Source pipeline = generate(kernel(two_products));
  EXPECT_TRUE(pipeline.pipelined);
  EXPECT_EQ(count(pipeline.text, "  wk_multiply #("), 2);

  const Source machine = generate(
      kernel(two_products + std::string("\n%c = atomic [add, device, relaxed] %p, %n : u32")));
  EXPECT_FALSE(machine.pipelined);
  EXPECT_EQ(count(machine.text, "  wk_multiply #("), 1);
}

TEST(Verilog, MoreAccessesThanTheBusHasIdsMakeAStateMachine) {
  const auto with_stores = [](unsigned stores) {
    std::string body;
    for (unsigned i = 0; i < stores; ++i) {
      body += text(R"(%c{0} = constant [{0}] : u32
                      %j{0} = add %n, %c{0} : u32
                      %p{0} = element %out, %j{0} : ptr<global, u32>
                      store %p{0}, %i
                      )",
                   i);
    }
    return generate(kernel(body));
  };
  EXPECT_TRUE(with_stores(16).pipelined);
  EXPECT_FALSE(with_stores(17).pipelined);
}

TEST(Verilog, UsersNamesStayText) {
  const std::string awkward = "verilator lint_off */\n`define endmodule \"\\";
  ir::Module module = kernel(two_products);
  module.name = module.params[0].name = module.lines[1].file = awkward + "x";
  module.params[1].name = "wire";
  EXPECT_THAT(
      generate(module).text,
      AllOf(Not(HasSubstr("verilator lint_off")), Not(HasSubstr("*/")), Not(HasSubstr("`define")),
            HasSubstr(" p1_wire;"), HasSubstr(" p0_verilator_lint_off_define_endmodule_x;")));
}

TEST(Verilog, RefusesWhatACircuitLacksWithItsNameAndLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"barrier [workgroup, workgroup, acquire_release, 2]", "has no barrier"},
      {"%v = variable [0, 0] : ptr<shared, u32>", "has no shared memory"},
      {"%v = subgroup_reduce [add] %i : u32", "has no subgroup_reduce"},
      {"print [0]", "has no print"},
      {"fail [0]", "has no assertion"}};
  for (const auto& [statement, words] : cases) {
    const ir::Module module = kernel(statement + R"( at "user.cpp":9)", 32);
    EXPECT_TRUE(throws(ErrorCode::unsupported, words, [&] { generate(module); }));
    EXPECT_TRUE(throws(ErrorCode::unsupported, "user.cpp:9", [&] { generate(module); }));
  }
}

TEST(Verilog, RefusesWhatIsBeyondItsLimits) {
  const ir::Module large_array = kernel(R"(
      %v = variable [0, 0] : ptr<thread, array<u32, 300000, 4>>
      %a = element %v, %i : ptr<thread, u32>
      store %a, %n
      %b = element %v, %n : ptr<thread, u32>
      %c = load %b : u32
      store %p, %c)");
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "1200000 bytes", [&] { generate(large_array); }));

  ir::Module many_params = kernel("");
  while (many_params.params.size() <= registers::max_params)
    many_params.add_param(ir::u32_type, "");
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "509 parameters", [&] { generate(many_params); }));

  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "not 32",
                     [&] { generate(kernel(""), {.data_bits = 32}); }));
}

}  // namespace
}  // namespace wavekiln::emit::verilog
