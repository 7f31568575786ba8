// The reader on modules that are odd, wrong or too large. No device runs these.
#include <spirv/unified1/spirv.hpp11>

#include "ir/text.h"
#include "shaders/mutants.h"
#include "shaders/shaders.h"
#include "support/format.h"

namespace {

namespace reader = wk::spirv::reader;
using enum spv::Op;
using wk::ErrorCode;
using Words = std::vector<std::uint32_t>;

std::string listing(const Words& words) {
  return wk::ir::print(reader::read(words, {.subgroup_size = 32}).module);
}

testing::AssertionResult refused(const Words& words, ErrorCode code, const std::string& message) {
  return throws(code, message, [&] { reader::read(words, {}); });
}

/// A module that is written a word at a time. The entry point is the function `main`.
struct Assembly {
  enum : std::uint32_t { main = 1, void_type, signature, bool_type, truth, word_type, one, unused };

  explicit Assembly(spv::ExecutionModel model = spv::ExecutionModel::GLCompute) {
    add(OpCapability, spv::Capability::Shader);
    add(OpMemoryModel, 0, 1);
    add(OpEntryPoint, model, main, 0x6E69616D, 0);
    add(OpExecutionMode, main, spv::ExecutionMode::LocalSize, 1, 1, 1);
    add(OpTypeVoid, void_type);
    add(OpTypeFunction, signature, void_type);
    add(OpTypeBool, bool_type);
    add(OpConstantTrue, bool_type, truth);
    add(OpTypeInt, word_type, 32, 0);
    add(OpConstant, word_type, one, 1);
  }

  template <class... Operands>
  void add(spv::Op op, Operands... operands) {
    words.push_back((sizeof...(operands) + 1) << 16 | static_cast<std::uint32_t>(op));
    (words.push_back(static_cast<std::uint32_t>(operands)), ...);
  }
  std::uint32_t id() { return next_id++; }
  void begin(std::uint32_t function = main) {
    add(OpFunction, void_type, function, 0, signature);
    add(OpLabel, id());
  }
  const Words& end() {
    add(OpReturn);
    add(OpFunctionEnd);
    return words;
  }
  /// How an error names the next instruction.
  [[nodiscard]] std::string here(const char* op) const {
    return wk::text("word {}: {}", words.size(), op);
  }

  Words words{spv::MagicNumber, 0x10300, 0, UINT32_MAX, 0};
  std::uint32_t next_id = unused;
};

Words nested_branches(int depth) {
  Assembly module;
  module.begin();
  Words merges;
  for (int i = 0; i < depth; ++i) {
    const std::uint32_t inside = module.id();
    module.add(OpSelectionMerge, merges.emplace_back(module.id()), 0);
    module.add(OpBranchConditional, Assembly::truth, inside, merges.back());
    module.add(OpLabel, inside);
  }
  for (; !merges.empty(); merges.pop_back()) {
    module.add(OpBranch, merges.back());
    module.add(OpLabel, merges.back());
  }
  return module.end();
}

/// Each function calls the next one `calls` times.
Words nested_calls(int depth, int calls) {
  Assembly module;
  std::uint32_t function = Assembly::main;
  for (int level = 0; level <= depth; ++level) {
    module.begin(std::exchange(function, module.id()));
    for (int i = 0; i < calls && level < depth; ++i) {
      module.add(OpFunctionCall, Assembly::void_type, module.id(), function);
    }
    module.end();
  }
  return module.words;
}

TEST(Reader, TakesEitherByteOrder) {
  const Words words = module_words("glsl/layouts");
  Words swapped = words;
  for (std::uint32_t& word : swapped) {
    word = word << 24 | (word & 0xFF00) << 8 | (word >> 8 & 0xFF00) | word >> 24;
  }
  EXPECT_EQ(listing(swapped), listing(words));
}

TEST(Reader, KeepsShadersOfWordsFreeOfOtherSizes) {
  for (const std::string& name : module_names("checks")) {
    const wk::ir::Module module = reader::read(module_words(name), {.subgroup_size = 64}).module;
    bool other = false;
    wk::ir::for_each_inst(module.body, [&](const wk::ir::Inst& inst) {
      for (const wk::ir::ValueId value : inst.results) {
        const wk::DType scalar = module.type(value).scalar;
        other |= scalar != wk::DType::boolean && size_of(scalar) != 4;
      }
    });
    EXPECT_EQ(other, name == "checks/sized_types") << name;
  }
}

TEST(Reader, LoadsAlignedVectorsWholeAndCopiesATableOnce) {
  const auto count = [](const char* name, const auto& holds) {
    const wk::ir::Module module = reader::read(module_words(name), {}).module;
    return std::ranges::count_if(module.body.body, [&](auto& inst) { return holds(module, inst); });
  };
  EXPECT_EQ(count("vkyard/nbody",
                  [](auto& module, auto& inst) {
                    return inst.op == wk::ir::Op::load && module.type(inst.result()).count == 4;
                  }),
            1);
  EXPECT_EQ(count("vkyard/blur", [](auto&, auto& inst) { return inst.op == wk::ir::Op::store; }),
            5 + 1);
}

TEST(Reader, PutsALongTableInOneBufferIfItMay) {
  for (const std::string& form : forms) {
    const Words words = module_words("checks/composites", form);
    EXPECT_THAT(reader::read(words, {}).tables, testing::IsEmpty());
    EXPECT_THAT(reader::read(words, {.tables_in_buffers = true}).tables,
                testing::ElementsAre(testing::SizeIs(24 * 8)));
  }
}

TEST(Reader, LetsTheSidesOfABranchJoinBeforeItsMergeBlock) {
  enum : std::uint32_t { side = 50, join, merge, two, chosen, format, printf };
  Assembly module;
  module.add(OpExtInstImport, printf, 0x536E6F4E, 0x6E616D65, 0x2E636974, 0x75626544, 0x69725067,
             0x66746E);
  module.add(OpString, format, 0x7525);  // NonSemantic.DebugPrintf, and "%u"
  module.add(OpConstant, Assembly::word_type, two, 2);
  module.begin();
  module.add(OpSelectionMerge, merge, 0);
  module.add(OpBranchConditional, Assembly::truth, side, join);
  module.add(OpLabel, side);
  module.add(OpBranch, join);
  module.add(OpLabel, join);
  module.add(OpPhi, Assembly::word_type, chosen, Assembly::one, Assembly::unused, two, side);
  module.add(OpExtInst, Assembly::void_type, module.id(), printf, 1, format, chosen);
  module.add(OpBranch, merge);
  module.add(OpLabel, merge);
  EXPECT_THAT(listing(module.end()), testing::HasSubstr("%1 = constant [2] : u32\n  print [0] %1"));
}

TEST(Reader, SaysWhatAFileIsInstead) {
  const auto open = [](std::string_view contents) {
    return [=] { wk::Shader(std::as_bytes(std::span(contents)), "a.spv"); };
  };
  EXPECT_TRUE(throws(ErrorCode::invalid_kernel, "a.spv: SPIR-V word 0", open("")));
  EXPECT_TRUE(throws(ErrorCode::invalid_kernel, "glslang", open("#version 450\n")));
  EXPECT_TRUE(throws(ErrorCode::invalid_kernel, "cut short", open("\x03\x02\x23\x07\x01")));
}

TEST(Reader, RefusesEveryTruncationWithAPosition) {
  const Words whole = module_words("vkyard/reduce_tree");
  for (auto end = whole.begin(); end != whole.end(); ++end) {
    ASSERT_TRUE(refused({whole.begin(), end}, ErrorCode::invalid_kernel, "SPIR-V word "))
        << end - whole.begin();
  }
}

TEST(Reader, GivesThePositionOfAWrongInstruction) {
  const auto check = [](spv::Op op, const char* name, const char* problem, auto... operands) {
    Assembly module;
    module.begin();
    const std::string place = module.here(name);
    module.add(op, operands...);
    module.add(OpNop);
    if (op == OpBranch) module.add(OpLabel, 100);
    EXPECT_TRUE(refused(module.end(), ErrorCode::invalid_kernel, place + ": " + problem));
  };
  constexpr std::uint32_t word = Assembly::word_type;
  constexpr std::uint32_t one = Assembly::one;
  check(OpIAdd, "OpIAdd", "%77 is no value", word, 50, one, 77);
  check(OpIAdd, "OpIAdd", "it has 3 operands", word, 50, one);
  check(OpIAdd, "OpIAdd", "it has bool where u32 belongs", word, 50, one, Assembly::truth);
  check(OpFAdd, "OpFAdd", "it cannot take u32", word, 50, one, one);
  check(OpLoad, "OpLoad", "%7 is no pointer", word, 50, one);
  check(OpCopyObject, "OpCopyObject", "%7 is defined twice", word, one, one);
  check(OpBranch, "OpBranch", "%99 is no block", 99);
  check(OpBranch, "OpBranch", "the control flow is not structured", Assembly::unused);
  check(OpFunctionCall, "OpFunctionCall", "a shader may not be recursive", Assembly::void_type, 50,
        Assembly::main);
}

TEST(Reader, RefusesAnImageWhoseFormatIsNotOfItsType) {
  Words words = module_words("glsl/images");
  const auto storage_format = [](spv::ImageFormat format) {
    return Words{0, 0, 0, 2, static_cast<std::uint32_t>(format)};
  };
  const auto found = std::ranges::search(words, storage_format(spv::ImageFormat::R32i));
  ASSERT_FALSE(found.empty());
  std::ranges::copy(storage_format(spv::ImageFormat::R32ui), found.begin());
  EXPECT_TRUE(refused(words, ErrorCode::invalid_kernel, "r32_uint is not read as i32"));
}

TEST(Reader, RefusesAPointerWhereAValueOrAnImageBelongs) {
  enum : std::uint32_t { image = 50, pointer, texel_pointer, variable, made, texel };
  constexpr std::uint32_t word = Assembly::word_type;
  constexpr std::uint32_t one = Assembly::one;
  for (const bool inserts : {false, true}) {
    Assembly module;
    module.add(OpTypePointer, pointer, spv::StorageClass::Workgroup, word);
    module.add(OpVariable, pointer, variable, spv::StorageClass::Workgroup);
    module.begin();
    inserts ? module.add(OpCompositeInsert, pointer, made, variable, variable)
            : module.add(OpCompositeExtract, pointer, made, variable);
    EXPECT_TRUE(refused(module.end(), ErrorCode::invalid_kernel, "a pointer has no parts"));
  }
  Assembly module;
  module.add(OpTypeImage, image, word, spv::Dim::Dim1D, 0, 0, 0, 2, spv::ImageFormat::R32ui);
  module.add(OpTypePointer, pointer, spv::StorageClass::PhysicalStorageBuffer, image);
  module.add(OpTypePointer, texel_pointer, spv::StorageClass::Image, word);
  module.begin();
  module.add(OpConvertUToPtr, pointer, made, one);
  module.add(OpImageTexelPointer, texel_pointer, texel, made, one, one);
  module.add(OpAtomicIAdd, word, module.id(), texel, one, one, one);
  EXPECT_TRUE(throws(ErrorCode::invalid_kernel, "it does not point into an image", [&] {
    reader::read(module.end(), {.device_addresses = true, .bound_images = reader::BoundImages{}});
  }));
}

TEST(Reader, RefusesAnImageThatIsSampledAndWritten) {
  enum : std::uint32_t { real = 50, half, image, both, pointer, variable, loaded, alone };
  Assembly module;
  module.add(OpDecorate, variable, spv::Decoration::Binding, 0);
  module.add(OpTypeFloat, real, 32);
  module.add(OpConstant, real, half, 0x3F000000);
  module.add(OpTypeImage, image, real, spv::Dim::Dim1D, 0, 0, 0, 1, spv::ImageFormat::Unknown);
  module.add(OpTypeSampledImage, both, image);
  module.add(OpTypePointer, pointer, spv::StorageClass::UniformConstant, both);
  module.add(OpVariable, pointer, variable, spv::StorageClass::UniformConstant);
  const std::string place = module.here("OpFunction");
  module.begin();
  module.add(OpLoad, both, loaded, variable);
  module.add(OpImageSampleExplicitLod, real, module.id(), loaded, half);
  module.add(OpImage, image, alone, loaded);
  module.add(OpImageWrite, alone, Assembly::one, half);
  EXPECT_TRUE(refused(module.end(), ErrorCode::invalid_kernel, place + ": it both samples and"));
}

TEST(Reader, RefusesACooperativeMatrixAsALongVector) {
  enum : std::uint32_t { real = 50, scope, side, matrix, zeros };
  Assembly start;
  start.add(OpTypeFloat, real, 32);
  start.add(OpConstant, Assembly::word_type, scope, spv::Scope::Subgroup);
  start.add(OpConstant, Assembly::word_type, side, 64);
  start.add(OpTypeCooperativeMatrixKHR, matrix, real, scope, side, side, Assembly::one);
  start.add(OpConstantNull, matrix, zeros);
  Assembly product = start;
  product.begin();
  product.add(OpOuterProduct, matrix, product.id(), zeros, zeros);
  EXPECT_TRUE(refused(product.end(), ErrorCode::invalid_kernel, "cannot take a cooperative"));
  start.add(OpTypeMatrix, start.id(), matrix, 4);
  start.begin();
  EXPECT_TRUE(refused(start.end(), ErrorCode::invalid_kernel, "it cannot be made of %53"));
}

TEST(Reader, SkipsTheEmptyPartsOfAnInput) {
  enum : std::uint32_t { most = 50, nothing, row, rows, pointer, input };
  Assembly module(spv::ExecutionModel::Fragment);
  module.add(OpConstant, Assembly::word_type, most, UINT32_MAX);
  module.add(OpTypeStruct, nothing);
  module.add(OpTypeArray, row, nothing, most);
  module.add(OpTypeArray, rows, row, most);
  module.add(OpTypePointer, pointer, spv::StorageClass::Input, rows);
  module.add(OpVariable, pointer, input, spv::StorageClass::Input);
  module.begin();
  module.add(OpLoad, rows, module.id(), input);
  EXPECT_THAT(reader::read(module.end(), {.stage = wk::ir::Stage::fragment}).ports.inputs,
              testing::IsEmpty());
}

TEST(Reader, InterpolatesOnlyFloats) {
  enum : std::uint32_t { glsl = 50, real, pointer, input, at_sample = 77 };
  Assembly module(spv::ExecutionModel::Fragment);
  module.add(OpExtInstImport, glsl, 0x4C534C47, 0x6474732E, 0x3035342E, 0);  // GLSL.std.450
  module.add(OpDecorate, input, spv::Decoration::Location, 0);
  module.add(OpTypeFloat, real, 32);
  module.add(OpTypePointer, pointer, spv::StorageClass::Input, Assembly::word_type);
  module.add(OpVariable, pointer, input, spv::StorageClass::Input);
  module.begin();
  module.add(OpExtInst, real, module.id(), glsl, at_sample, input, Assembly::one);
  EXPECT_TRUE(throws(ErrorCode::invalid_kernel, "does not interpolate an input of 32-bit floats",
                     [&] { reader::read(module.end(), {.stage = wk::ir::Stage::fragment}); }));
}

TEST(Reader, RefusesByNameWhatItCannotExpress) {
  Assembly fragment(spv::ExecutionModel::Fragment);
  fragment.begin();
  EXPECT_TRUE(refused(fragment.end(), ErrorCode::unsupported, "this is a Fragment shader"));
  EXPECT_TRUE(
      refused(module_words("glsl/pointers"), ErrorCode::unsupported, "GL_EXT_buffer_reference"));
  EXPECT_TRUE(refused(module_words("vkyard/reduce_subgroup"), ErrorCode::unsupported,
                      "reduce_subgroup.comp:12: shader: SPIR-V word"));
  Assembly rays;
  rays.add(OpTypeRayQueryKHR, rays.id());
  rays.begin();
  EXPECT_TRUE(refused(rays.end(), ErrorCode::unsupported, "OpTypeRayQueryKHR"));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "no entry point is called start; it has main",
                     [] { wk::Shader(module_words("vkyard/saxpy"), "saxpy", "start"); }));
}

TEST(Reader, StopsAtItsLimitsOnNesting) {
  EXPECT_NO_THROW(listing(nested_branches(1023)));
  EXPECT_TRUE(refused(nested_branches(100'000), ErrorCode::limit_exceeded, "limit of 1024"));
  EXPECT_NO_THROW(listing(nested_calls(255, 1)));
  EXPECT_TRUE(refused(nested_calls(100'000, 1), ErrorCode::limit_exceeded, "limit of 255 calls"));
  EXPECT_NO_THROW(listing(nested_calls(10, 2)));
  EXPECT_TRUE(refused(nested_calls(100, 2), ErrorCode::limit_exceeded, "once calls are inlined"));
}

TEST(Reader, StopsAtItsLimitsOnTypes) {
  const auto doubled = [](int levels, bool as_variable) {
    Assembly module;
    std::uint32_t type = Assembly::word_type;
    for (int i = 0; i < levels; ++i) {
      const std::uint32_t part = std::exchange(type, module.id());
      module.add(OpTypeStruct, type, part, part);
    }
    const std::uint32_t pointer = module.id();
    module.add(OpTypePointer, pointer, spv::StorageClass::Function, type);
    if (!as_variable) module.add(OpConstantNull, type, module.id());
    module.begin();
    if (as_variable) module.add(OpVariable, pointer, module.id(), spv::StorageClass::Function);
    return module.end();
  };
  EXPECT_NO_THROW(listing(doubled(10, true)));
  EXPECT_TRUE(refused(doubled(200, true), ErrorCode::limit_exceeded, "scalars in one variable"));
  EXPECT_TRUE(refused(doubled(200, false), ErrorCode::limit_exceeded, "scalars in one value"));
  EXPECT_TRUE(refused(doubled(100'000, true), ErrorCode::limit_exceeded, "limit of 255 types"));
}

TEST(Reader, ReadsOrRefusesEveryMutant) {
  std::vector<Words> originals{module_words("assembly/variable_pointers")};
  for (const char* folder : {"checks", "glsl", "vkyard"}) {
    for (const std::string& name : module_names(folder)) {
      for (const std::string& form : forms) originals.push_back(module_words(name, form));
    }
  }
  const MutantTally tally = try_mutants(originals, 0, 3000);
  EXPECT_THAT(tally.faults, testing::IsEmpty());
  EXPECT_GT(tally.read, 300U);
  EXPECT_GT(tally.refused, 300U);
}

}  // namespace
