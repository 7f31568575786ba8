// The function's frame, its variables, and structured control flow as blocks and phis.
#include "jit/write_kernel.h"

#include <algorithm>
#include <map>
#include <optional>

#include "ir/rewrite.h"
#include "jit/byte_dots.h"
#include "jit/line_table.h"
#include "jit/writer.h"
#include "simd/target.h"
#include "support/math.h"

namespace wavekiln::jit {
namespace {

using ir::Op;

/// The parameters of `Entry`.
enum Parameter : std::uint8_t { arguments, scratch, group_count, begin_x, end_x, y, z };

/// Small thread variables go on the stack, from where LLVM may move them into registers. The stack
/// may be the caller's, so the rest goes to scratch memory.
constexpr std::uint64_t stack_allowance = 8192;

/// That all lanes of a mask are on, where code has a version for that.
constexpr std::uint64_t odds_of_all_on = 7;
/// High enough to outweigh the trips that LLVM expects of the fallback's loops.
constexpr std::uint64_t odds_against_fallback = 2000;

/// A block that jumps bring values to.
struct Join {
  LLVMBasicBlockRef block = nullptr;
  std::vector<Value> phis;
};

struct Construct {
  Join exit;
  Join next;
  Value step = nullptr;  ///< Of a `for`.
};

/// Whether it has a loop over the lanes of a mask. As the `else` of code without one, that is what
/// an access falls back on.
bool goes_by_lane(const ir::Region& region) {
  return std::ranges::any_of(region.body, [](const ir::Inst& inst) {
    return inst.op == Op::loop &&
           std::ranges::count(inst.regions[0].body, Op::lowest_bit, &ir::Inst::op) != 0;
  });
}

class KernelWriter {
 public:
  KernelWriter(const ir::Module& module, const std::string& name, const Machine& machine,
               LLVMModuleRef output)
      : writer_(module, output, machine),
        module_(module),
        definitions_(ir::find_definitions(module)),
        byte_dots_(writer_, definitions_, machine.features),
        function_(declare(name, output)) {
    if (module.debuggable) lines_.emplace(writer_, function_);
  }

  std::uint64_t write() {
    LLVMBasicBlockRef entry = new_block();
    move_to(entry);
    if (lines_) lines_->enter_function();
    read_arguments();
    place_variables();
    // The loop over this call's workgroups, of which there is at least one.
    groups_ = new_join({writer_.integer(32)});
    jump(groups_, {parameter(begin_x)});
    group_done_ = new_block();
    move_to(groups_.block);
    if (lines_) lines_->enter_group({groups_.phis[0], parameter(y), parameter(z)});
    write(module_.body);

    move_to(group_done_);
    Value following = LLVMBuildNUWAdd(writer_, groups_.phis[0], writer_.number(32, 1), "");
    LLVMBasicBlockRef done = new_block();
    arrive(groups_, {following});
    LLVMBuildCondBr(writer_, LLVMBuildICmp(writer_, LLVMIntULT, following, parameter(end_x), ""),
                    groups_.block, done);
    move_to(done);
    LLVMBuildRetVoid(writer_);
    if (lines_) lines_->finish();
    return scratch_end_ == simd::shared_margin ? 0 : scratch_end_ + simd::shared_margin;
  }

 private:
  Value declare(const std::string& name, LLVMModuleRef output) const {
    LLVMTypeRef address = writer_.pointer();
    LLVMTypeRef word = writer_.integer(32);
    std::array types{address, address, address, word, word, word, word};
    Value function = LLVMAddFunction(
        output, name.c_str(),
        LLVMFunctionType(LLVMVoidTypeInContext(writer_.context), types.data(), types.size(), 0));
    const auto mark = [&](unsigned index, std::string_view attribute, std::uint64_t value = 0) {
      const unsigned kind = LLVMGetEnumAttributeKindForName(attribute.data(), attribute.size());
      LLVMAddAttributeAtIndex(function, index,
                              LLVMCreateEnumAttribute(writer_.context, kind, value));
    };
    mark(static_cast<unsigned>(LLVMAttributeFunctionIndex), "nounwind");
    mark(scratch + 1, "noalias");
    mark(scratch + 1, "align", cache_line);
    // Our passes have chosen the width; LLVM would split it on Intel's AVX-512.
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", "512");
    // Without a frame pointer LLVM cannot align the stack, and spills vectors across cache lines.
    LLVMAddTargetDependentFunctionAttr(function, "frame-pointer", "all");
    return function;
  }

  [[nodiscard]] Value parameter(unsigned index) const { return LLVMGetParam(function_, index); }

  [[nodiscard]] Value read(Parameter array, std::size_t index, unsigned bits) const {
    Value address = writer_.offset(parameter(array), writer_.number(64, index * bits / 8));
    return LLVMBuildLoad2(writer_, writer_.integer(bits), address, "");
  }

  void read_arguments() {
    for (std::size_t i = 0; i < module_.params.size(); ++i) {
      const ir::Type& type = module_.type(module_.params[i].value);
      Value word = read(arguments, i, 64);
      Value& value = writer_.values[module_.params[i].value];
      if (type.kind == ir::TypeKind::pointer) {
        value = LLVMBuildIntToPtr(writer_, word, writer_.pointer(), "");
        continue;
      }
      LLVMTypeRef bits = writer_.integer(static_cast<unsigned>(size_of(type.scalar)) * 8);
      value = LLVMBuildBitCast(writer_, LLVMBuildTruncOrBitCast(writer_, word, bits, ""),
                               writer_.type(type), "");
    }
    for (unsigned axis = 0; axis < 3; ++axis) group_count_[axis] = read(group_count, axis, 32);
  }

  void place_variables() {
    std::uint64_t stack_used = 0;
    ir::for_each_inst(module_.body, [&](const ir::Inst& inst) {
      if (inst.op != Op::variable) return;
      const ir::Type& pointer = module_.type(inst.result());
      const std::uint64_t bytes = module_.types.size_of(pointer.element);
      Value& address = writer_.values[inst.result()];
      if (pointer.space == ir::Space::thread && stack_used + bytes <= stack_allowance) {
        stack_used += bytes;
        address = LLVMBuildAlloca(writer_, LLVMArrayType2(writer_.integer(8), bytes), "");
        LLVMSetAlignment(address, cache_line);
      } else {
        address = writer_.offset(parameter(scratch), writer_.number(64, scratch_end_));
        scratch_end_ += round_up(bytes, cache_line);
      }
    });
  }

  [[nodiscard]] LLVMBasicBlockRef new_block() const {
    return LLVMAppendBasicBlockInContext(writer_.context, function_, "");
  }
  void move_to(LLVMBasicBlockRef block) const {
    // A debugger stops at a line's lowest address, so blocks must lie as they are written.
    LLVMBasicBlockRef last = LLVMGetLastBasicBlock(function_);
    if (lines_ && block != last) LLVMMoveBasicBlockAfter(block, last);
    LLVMPositionBuilderAtEnd(writer_, block);
  }

  [[nodiscard]] Join new_join(const std::vector<LLVMTypeRef>& types) const {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(writer_);
    Join join{new_block()};
    move_to(join.block);
    for (LLVMTypeRef type : types) join.phis.push_back(LLVMBuildPhi(writer_, type, ""));
    move_to(here);
    return join;
  }

  /// A join whose phis are these values.
  Join join_for(const ir::Values& values) {
    std::vector<LLVMTypeRef> types;
    for (const ir::ValueId value : values) types.push_back(writer_.type(module_.type(value)));
    Join join = new_join(types);
    for (std::size_t i = 0; i < values.size(); ++i) writer_.values[values[i]] = join.phis[i];
    return join;
  }

  void arrive(const Join& join, std::vector<Value> values) const {
    LLVMBasicBlockRef from = LLVMGetInsertBlock(writer_);
    for (std::size_t i = 0; i < values.size(); ++i) {
      LLVMAddIncoming(join.phis[i], &values[i], &from, 1);
    }
  }

  void jump(const Join& join, std::vector<Value> values) const {
    arrive(join, std::move(values));
    LLVMBuildBr(writer_, join.block);
  }

  [[nodiscard]] std::vector<Value> operands(const ir::Inst& inst) const {
    std::vector<Value> values;
    for (const ir::ValueId operand : inst.operands) values.push_back(writer_.values.get(operand));
    return values;
  }

  void write(const ir::Region& region) {
    ir::LineId line = ir::no_line;
    for (const ir::Inst& inst : region.body) {
      if (lines_ && LineTable::is_stop(inst) && inst.line != line) lines_->begin(line = inst.line);
      if (!inst.regions.empty()) {
        write_construct(inst);
      } else if (ir::info(inst.op).effect == ir::Effect::terminator) {
        write_terminator(inst);
      } else if (inst.op != Op::variable) {
        Value result = write_plain(inst);
        if (!inst.results.empty()) writer_.values[inst.result()] = result;
      }
    }
  }

  [[nodiscard]] Value write_plain(const ir::Inst& inst) const {
    if (Value dot = byte_dots_.write(inst)) return dot;
    if (ir::is_elementwise(inst.op)) return write_arithmetic(writer_, inst);
    switch (inst.op) {
      case Op::constant: return writer_.constant(module_.type(inst.result()), inst.immediates[0]);
      case Op::builtin: return builtin(inst.immediate<ir::Builtin>(0), inst.immediate(1));
      case Op::element:
      case Op::member:
      case Op::offset: return write_memory_op(writer_, inst);
      default:
        return ir::info(inst.op).effect == ir::Effect::pure ? write_vector_op(writer_, inst)
                                                            : write_memory_op(writer_, inst);
    }
  }

  [[nodiscard]] Value builtin(ir::Builtin which, unsigned axis) const {
    if (which == ir::Builtin::group_count) return group_count_[axis];
    ensure(which == ir::Builtin::group_id, "threads' own coordinates have been lowered");
    return axis == 0 ? groups_.phis[0] : parameter(axis == 1 ? y : z);
  }

  void write_terminator(const ir::Inst& inst) {
    if (inst.op == Op::return_) {
      LLVMBuildBr(writer_, group_done_);
      return;
    }
    const Construct& target = constructs_.at(inst.label);
    std::vector<Value> values = operands(inst);
    if (inst.op == Op::next && target.step != nullptr) {
      values.insert(values.begin(), LLVMBuildAdd(writer_, target.next.phis[0], target.step, ""));
    }
    jump(inst.op == Op::next ? target.next : target.exit, std::move(values));
  }

  [[nodiscard]] bool asks_if_all_are_on(ir::ValueId condition) const {
    const auto made_by = [&](Op op, ir::ValueId value) {
      const ir::Inst* inst = definitions_.get(value);
      return inst != nullptr && inst->op == op ? inst : nullptr;
    };
    const ir::Inst* test = made_by(Op::equal, condition);
    if (test == nullptr || made_by(Op::mask_bits, test->operands[0]) == nullptr) return false;
    const ir::Inst* lanes = made_by(Op::constant, test->operands[1]);
    return lanes != nullptr && lanes->immediates[0] != 0;
  }

  /// LLVM would guess the opposite of a test for equality, and lay out and spill accordingly.
  void mark_likely(Value branch, std::uint64_t odds) const {
    constexpr std::string_view kind = "prof";
    constexpr std::string_view title = "branch_weights";
    std::array parts{LLVMMDStringInContext2(writer_.context, title.data(), title.size()),
                     LLVMValueAsMetadata(writer_.number(32, odds)),
                     LLVMValueAsMetadata(writer_.number(32, 1))};
    LLVMMetadataRef weights = LLVMMDNodeInContext2(writer_.context, parts.data(), parts.size());
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(writer_.context, kind.data(), kind.size()),
                    LLVMMetadataAsValue(writer_.context, weights));
  }

  void write_construct(const ir::Inst& inst) {
    Construct& construct = constructs_[inst.label];
    construct = {.exit = join_for(inst.results)};
    std::vector<LLVMBasicBlockRef> blocks(inst.regions.size());
    for (LLVMBasicBlockRef& block : blocks) block = new_block();
    if (inst.op == Op::if_) {
      Value branch = LLVMBuildCondBr(writer_, writer_.operand(inst, 0), blocks[0], blocks[1]);
      if (asks_if_all_are_on(inst.operands[0])) mark_likely(branch, odds_of_all_on);
      if (goes_by_lane(inst.regions[1]) && !goes_by_lane(inst.regions[0]))
        mark_likely(branch, odds_against_fallback);
    } else if (inst.op == Op::switch_) {
      const auto cases = static_cast<unsigned>(inst.immediates.size());
      Value choice = LLVMBuildSwitch(writer_, writer_.operand(inst, 0), blocks.back(), cases);
      for (unsigned i = 0; i < cases; ++i) {
        LLVMAddCase(choice, writer_.number(32, inst.immediate(i)), blocks[i]);
      }
    } else if (inst.op == Op::for_) {
      open_counted_loop(inst, construct, blocks[0]);
    } else {
      construct.next = join_for(inst.regions[0].params);
      jump(construct.next, operands(inst));
      move_to(construct.next.block);
      LLVMBuildBr(writer_, blocks[0]);
    }
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      move_to(blocks[i]);
      write(inst.regions[i]);
    }
    LLVMMoveBasicBlockAfter(construct.exit.block, LLVMGetLastBasicBlock(function_));
    move_to(construct.exit.block);
  }

  void open_counted_loop(const ir::Inst& inst, Construct& loop, LLVMBasicBlockRef body) {
    std::vector<Value> initial = operands(inst);
    Value end = initial[1];
    loop.step = initial[2];
    initial.erase(initial.begin() + 1, initial.begin() + 3);
    loop.next = join_for(inst.regions[0].params);
    jump(loop.next, std::move(initial));
    move_to(loop.next.block);
    const bool is_signed = is_signed_integer(module_.type(inst.operands[0]).scalar);
    Value more =
        LLVMBuildICmp(writer_, is_signed ? LLVMIntSLT : LLVMIntULT, loop.next.phis[0], end, "");
    arrive(loop.exit, {loop.next.phis.begin() + 1, loop.next.phis.end()});
    LLVMBuildCondBr(writer_, more, body, loop.exit.block);
  }

  Writer writer_;
  const ir::Module& module_;
  ir::ValueMap<const ir::Inst*> definitions_;
  ByteDots byte_dots_;
  Value function_;
  std::array<Value, 3> group_count_{};
  std::uint64_t scratch_end_ = simd::shared_margin;
  Join groups_;
  LLVMBasicBlockRef group_done_ = nullptr;
  std::map<ir::Label, Construct> constructs_;
  std::optional<LineTable> lines_;
};

}  // namespace

std::uint64_t write_kernel(const ir::Module& module, const std::string& name,
                           const Machine& machine, LLVMModuleRef output) {
  ensure(module.level == ir::Level::lane, "the module is of the lane level");
  return KernelWriter(module, name, machine, output).write();
}

}  // namespace wavekiln::jit
