// Cuts the words into instructions and blocks, and looks at the meaning of none.
#include "spirv/reader/binary.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "spirv/reader/limits.h"
#include "spirv/reader/read.h"
#include "support/error.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

constexpr std::size_t header_words = 5;

constexpr std::uint32_t swap_bytes(std::uint32_t word) {
  return std::rotl(word & 0xFF00FF00U, 8) | std::rotr(word & 0x00FF00FFU, 8);
}

bool is_magic(std::uint32_t word) {
  return word == spv::MagicNumber || word == swap_bytes(spv::MagicNumber);
}

bool ends_block(spv::Op op) {
  return (op >= OpBranch && op <= OpUnreachable) || op == OpTerminateInvocation ||
         op == OpIgnoreIntersectionKHR || op == OpTerminateRayKHR || op == OpEmitMeshTasksEXT;
}

/// Debug information may stand between blocks and between functions.
bool may_stand_anywhere(spv::Op op) {
  return op == OpLine || op == OpNoLine || op == OpNop || op == OpExtInst ||
         op == recent::ext_inst_with_forward_refs;
}

void check_header(std::span<const std::uint32_t> words) {
  if (words.size() < header_words) {
    refuse_at(words.size(), ErrorCode::invalid_kernel, "the module ends inside its header");
  }
  const std::uint32_t major = words[1] >> 16;
  const std::uint32_t minor = words[1] >> 8 & 0xFF;
  if (major != 1 || minor > 6) {
    refuse_at(1, ErrorCode::unsupported,
              text("the version is {}.{}; 1.0 to 1.6 can be read", major, minor));
  }
}

struct Name {
  std::uint32_t number;
  const char* text;
};
#include <spirv_names.inc>

template <class Enum>
std::string look_up(std::span<const Name> names, Enum value, std::string_view kind) {
  const auto number = static_cast<std::uint32_t>(value);
  const auto found = std::ranges::find(names, number, &Name::number);
  return found != names.end() ? found->text : text("{} {}", kind, number);
}

}  // namespace

std::string name_of(spv::Op op) { return look_up(op_names, op, "opcode"); }
std::string name_of(spv::BuiltIn builtin) { return look_up(builtin_names, builtin, "number"); }
std::string name_of(spv::StorageClass storage) {
  return look_up(storageclass_names, storage, "number");
}
std::string name_of(spv::ExecutionModel model) {
  return look_up(executionmodel_names, model, "model");
}
std::string name_of(spv::ImageFormat format) {
  return look_up(imageformat_names, format, "number");
}
std::string name_of(spv::Dim dimensions) { return look_up(dim_names, dimensions, "number"); }

void refuse_at(std::uint64_t position, ErrorCode code, const std::string& problem) {
  fail(code, "SPIR-V word {}: {}", position, problem);
}

void Instruction::refuse(ErrorCode code, const std::string& problem) const {
  refuse_at(position, code, text("{}: {}", name_of(op), problem));
}

std::uint32_t Instruction::operator[](std::size_t index) const {
  if (index >= size()) {
    refuse(ErrorCode::invalid_kernel, text("it has {} operands, which is too few", size()));
  }
  return operands[index];
}

std::string Instruction::string(std::size_t first) const {
  std::string found;
  for (std::size_t i = first; i < size(); ++i) {
    for (int shift = 0; shift < 32; shift += 8) {
      const auto byte = static_cast<char>(operands[i] >> shift);
      if (byte == 0) return found;
      found += byte;
    }
  }
  refuse(ErrorCode::invalid_kernel, "its string has no end");
}

Binary::Binary(std::span<const std::uint32_t> words) {
  if (words.empty() || !is_magic(words[0])) {
    refuse_at(0, ErrorCode::invalid_kernel, "this is no SPIR-V: the magic number is missing");
  }
  if (words.size() > limits::module_words) {
    refuse_at(limits::module_words, ErrorCode::limit_exceeded,
              text("the module is longer than the limit of {} words", limits::module_words));
  }
  if (words[0] != spv::MagicNumber) {
    swapped_.resize(words.size());
    std::ranges::transform(words, swapped_.begin(), swap_bytes);
    words = swapped_;
  }
  check_header(words);
  for (std::size_t at = header_words; at < words.size();) {
    const std::size_t length = words[at] >> spv::WordCountShift;
    Instruction inst{static_cast<spv::Op>(words[at] & spv::OpCodeMask),
                     static_cast<std::uint32_t>(at)};
    if (length == 0) inst.refuse(ErrorCode::invalid_kernel, "its length is 0");
    if (length > words.size() - at) {
      inst.refuse(ErrorCode::invalid_kernel,
                  text("it takes {} words, but the module ends after {}: is it cut short?", length,
                       words.size() - at));
    }
    inst.operands = words.subspan(at + 1, length - 1);
    instructions_.push_back(inst);
    at += length;
  }
  find_functions();
  if (functions.empty()) {
    refuse_at(words.size(), ErrorCode::invalid_kernel, "the module ends before any function");
  }
}

void Binary::find_functions() {
  const auto first = std::ranges::find(instructions_, OpFunction, &Instruction::op);
  declarations = {instructions_.begin(), first};
  Function* function = nullptr;
  Block* block = nullptr;
  const Instruction* line = nullptr;
  for (const Instruction& inst : instructions_) {
    const auto require = [&](bool condition, const char* problem) {
      if (!condition) inst.refuse(ErrorCode::invalid_kernel, problem);
    };
    if (inst.op == OpLine) line = &inst;
    if (first == instructions_.end() || &inst < &*first) continue;
    if (block != nullptr) {
      require(inst.op != OpLabel && inst.op != OpFunctionEnd, "the block before it has no end");
      block->code = {&inst - block->code.size(), &inst + 1};
      if (inst.op == OpSelectionMerge || inst.op == OpLoopMerge) block->merge = &inst;
      if (ends_block(inst.op)) block = nullptr;
    } else if (may_stand_anywhere(inst.op)) {
      continue;
    } else if (function == nullptr) {
      require(inst.op == OpFunction, "it stands between functions");
      require(!functions.contains(inst[1]), "its id is taken");
      function = &(functions[inst[1]] = {&inst});
    } else if (inst.op == OpFunctionParameter && function->blocks.empty()) {
      function->parameters.push_back(&inst);
    } else if (inst.op == OpFunctionEnd) {
      require(!function->blocks.empty(), "the function has no body");
      function = nullptr;
    } else {
      require(inst.op == OpLabel, "it stands outside any block");
      require(!function->blocks.contains(inst[0]), "its id is taken");
      if (function->blocks.empty()) function->entry = inst[0];
      block = &(function->blocks[inst[0]] = {.id = inst[0], .line = line});
    }
  }
  if (function != nullptr) {
    instructions_.back().refuse(ErrorCode::invalid_kernel,
                                "the module ends inside a function: is it cut short?");
  }
}

std::vector<std::uint32_t> words_of(std::span<const std::byte> bytes, std::string_view name) {
  std::vector<std::uint32_t> words(std::min(bytes.size() / 4, limits::module_words + 1));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * 4);
  if (words.empty() || !is_magic(words[0])) {
    const std::string_view start(reinterpret_cast<const char*>(bytes.data()),
                                 std::min<std::size_t>(bytes.size(), 4096));
    const char* hint = "";
    if (bytes.empty()) hint = ": it is empty";
    if (start.find("#version") != start.npos) hint = "; compile GLSL first: glslangValidator -V";
    if (start.find("OpCapability") != start.npos) hint = "; assemble it first, with spirv-as";
    fail(ErrorCode::invalid_kernel,
         "{}: SPIR-V word 0: the magic number is missing, so this is no SPIR-V module{}", name,
         hint);
  }
  if (bytes.size() % 4 != 0 && words.size() <= limits::module_words) {
    fail(ErrorCode::invalid_kernel,
         "{}: SPIR-V word {}: the module ends inside this word: is it cut short?", name,
         words.size());
  }
  return words;
}

}  // namespace wavekiln::spirv::reader
