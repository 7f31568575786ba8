// Writes the text form.
#include <cmath>
#include <map>

#include "ir/evaluate.h"
#include "ir/spelling.h"
#include "ir/text.h"
#include "support/format.h"

namespace wavekiln::ir {
namespace {

std::string quoted(std::string_view content) {
  std::string out = "\"";
  for (const char c : content) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte >= 0x20 && byte != 0x7F && c != '"' && c != '\\';
    out += plain ? std::string(1, c) : text("\\{:02x}", unsigned{byte});
  }
  return out + '"';
}

std::string constant_text(DType type, Bits bits) {
  if (is_signed_integer(type)) return text("{}", to_int64(type, bits));
  if (!is_float(type)) return text("{}", bits);
  const double value = to_double(type, bits);
  if (std::isnan(value)) return text("{:#x}", bits);
  return type == DType::f64 ? text("{}", value) : text("{}", static_cast<float>(value));
}

class Printer {
 public:
  Printer(const Module& module, bool with_lines) : module_(module), with_lines_(with_lines) {}

  std::string run() {
    out_ = text("kernel {} {} {} group({}) subgroup({}) {{\n", quoted(module_.name),
                spell(level_names, module_.level), spell(stage_names, module_.stage),
                join(module_.group_size, ", "), module_.subgroup_size);
    for (const Param& param : module_.params) {
      out_ += text("  param {} {}{}{}{}{} : {}\n", name(param.value), quoted(param.name),
                   param.read_only ? " read_only" : "", param.matrix ? " matrix" : "",
                   param.aligned ? " aligned" : "", param.specialised ? " specialised" : "",
                   type_of(param.value));
    }
    for (const std::string& content : module_.texts) out_ += text("  text {}\n", quoted(content));
    for (const Inst& inst : module_.body.body) print_inst(inst, 1);
    return out_ + "}\n";
  }

 private:
  std::string name(ValueId value) {
    return text("%{}", values_.try_emplace(value, values_.size() + 1).first->second);
  }
  std::string names(const Values& values) {
    return join(values, ", ", [&](ValueId value) { return name(value); });
  }
  [[nodiscard]] std::string type_of(ValueId value) const {
    return print(module_.types, module_.type_id(value));
  }

  [[nodiscard]] std::string immediates(const Inst& inst) const {
    std::vector<std::string> parts;
    for (const std::uint64_t value : inst.immediates) {
      const char kind = immediate_kind(inst.op, parts.size());
      const auto spellings = immediate_names(kind);
      if (kind == 'c' && inst.results.size() == 1) {
        parts.push_back(constant_text(module_.type(inst.result()).scalar, value));
      } else {
        parts.push_back(value < spellings.size() ? std::string(spellings[value])
                                                 : text("{}", value));
      }
    }
    return join(parts, ", ");
  }

  void print_inst(const Inst& inst, std::size_t depth) {
    const std::string indent(2 * depth, ' ');
    out_ += indent;
    if (!inst.results.empty()) out_ += names(inst.results) + " = ";
    out_ += info(inst.op).name;
    if (inst.label != no_label) {
      out_ += text(" ^{}", labels_.try_emplace(inst.label, labels_.size() + 1).first->second);
    }
    if (!inst.immediates.empty()) out_ += " [" + immediates(inst) + "]";
    if (!inst.operands.empty()) out_ += " " + names(inst.operands);
    if (!inst.results.empty()) {
      out_ += " : " + join(inst.results, ", ", [&](ValueId value) { return type_of(value); });
    }
    if (const SourceLine& line = module_.line(inst); with_lines_ && line.line != 0) {
      out_ += text(" at {}:{}", quoted(line.file), line.line);
    }
    for (const Region& region : inst.regions) {
      const auto declare = [&](ValueId value) { return name(value) + " : " + type_of(value); };
      if (!region.params.empty()) out_ += " (" + join(region.params, ", ", declare) + ")";
      out_ += " {\n";
      for (const Inst& inner : region.body) print_inst(inner, depth + 1);
      out_ += indent + "}";
    }
    out_ += '\n';
  }

  const Module& module_;
  bool with_lines_;
  std::string out_;
  std::map<ValueId, std::size_t> values_;
  std::map<Label, std::size_t> labels_;
};

}  // namespace

std::string print(const Module& module, bool with_lines) {
  return Printer(module, with_lines).run();
}

std::string print(const Types& types, TypeId type) {
  const Type& it = types[type];
  const std::string_view scalar = to_string(it.scalar);
  switch (it.kind) {
    case TypeKind::scalar: return std::string(scalar);
    case TypeKind::vector: return text("vec<{}, {}>", scalar, it.count);
    case TypeKind::tile: return text("tile<{}, {}, {}>", scalar, it.rows, it.cols);
    case TypeKind::cooperative:
      return text("cooperative<{}, {}, {}, {}, {}>", scalar, it.rows, it.cols,
                  spell(role_names, it.role), holder_names[it.whole_workgroup ? 1 : 0]);
    case TypeKind::array:
      return text("array<{}, {}, {}>", print(types, it.element), it.count, it.stride);
    case TypeKind::structure:
      return text("struct<{}>", join(it.members, ", ", [&](const Member& member) {
                    return text("{} @ {}", print(types, member.type), member.offset);
                  }));
    case TypeKind::pointer:
      return text("ptr<{}, {}>", spell(space_names, it.space), print(types, it.element));
    case TypeKind::image:
      return text("image<{}, {}{}>", scalar, it.count,
                  it.format ? text(", {}", to_string(*it.format)) : "");
    case TypeKind::sampler: break;
  }
  return "sampler";
}

}  // namespace wavekiln::ir
