// Reads the text form. Values and labels may have any word as their name.
#include <algorithm>
#include <map>

#include "ir/evaluate.h"
#include "ir/scanner.h"
#include "ir/spelling.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "support/error.h"

namespace wavekiln::ir {
namespace {

/// Of regions and of types. It keeps every recursive walk within the stack.
constexpr int max_depth = 256;

class Parser {
 public:
  explicit Parser(std::string_view source) : in_(source) {}

  Module run() {
    in_.expect("kernel");
    module_.name = in_.string();
    module_.level = static_cast<Level>(in_.choice(level_names));
    module_.stage = static_cast<Stage>(in_.choice(stage_names));
    in_.expect("group");
    in_.expect('(');
    module_.group_size = {in_.number<std::uint32_t>(), number_after(','), number_after(',')};
    in_.expect(')');
    in_.expect("subgroup");
    module_.subgroup_size = number_after('(');
    in_.expect(')');
    in_.expect('{');
    while (in_.accept("param")) parse_param();
    while (in_.accept("text")) module_.texts.push_back(in_.string());
    while (!in_.accept('}')) module_.body.body.push_back(parse_inst(0));
    if (!in_.at_end()) in_.refuse("text follows the end of the kernel");
    return std::move(module_);
  }

 private:
  std::uint32_t number_after(char symbol) {
    in_.expect(symbol);
    return in_.number<std::uint32_t>();
  }

  template <class Item>
  void comma_list(Item item) {
    do {
      item();
    } while (in_.accept(','));
  }

  std::string_view value_name() {
    in_.expect('%');
    return in_.word();
  }

  ValueId define(std::string_view name, TypeId type) {
    const ValueId value = module_.new_value(type);
    if (!values_.emplace(name, value).second) in_.refuse(text("%{} is defined twice", name));
    return value;
  }

  ValueId use() {
    const std::string_view name = value_name();
    const auto found = values_.find(name);
    if (found == values_.end()) in_.refuse(text("%{} is not defined", name));
    return found->second;
  }

  DType parse_scalar() {
    const std::string_view name = in_.word();
    for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
      if (name == to_string(static_cast<DType>(type))) return static_cast<DType>(type);
    }
    in_.refuse(text("\"{}\" is no type", name));
  }

  ImageFormat parse_format() {
    const std::string_view name = in_.word();
    try {
      return parse_image_format(name);
    } catch (const Error& error) {
      in_.refuse(error.what());
    }
  }

  TypeId parse_type(int depth = 0) {
    if (depth > max_depth) in_.refuse(text("types nest more than {} deep", max_depth));
    const auto opens = [&](std::string_view keyword) {
      if (!in_.accept(keyword)) return false;
      in_.expect('<');
      return true;
    };
    Type type;
    if (opens("vec")) {
      type = {.kind = TypeKind::vector, .scalar = parse_scalar(), .count = number_after(',')};
    } else if (opens("image")) {
      type = {.kind = TypeKind::image, .scalar = parse_scalar(), .count = number_after(',')};
      if (in_.accept(',')) type.format = parse_format();
    } else if (opens("tile")) {
      type = {.kind = TypeKind::tile,
              .scalar = parse_scalar(),
              .rows = number_after(','),
              .cols = number_after(',')};
    } else if (opens("cooperative")) {
      type = {.kind = TypeKind::cooperative,
              .scalar = parse_scalar(),
              .rows = number_after(','),
              .cols = number_after(',')};
      in_.expect(',');
      type.role = static_cast<Role>(in_.choice(role_names));
      in_.expect(',');
      type.whole_workgroup = in_.choice(holder_names) == 1;
    } else if (opens("array")) {
      type = {.kind = TypeKind::array,
              .element = parse_type(depth + 1),
              .count = number_after(','),
              .stride = number_after(',')};
    } else if (opens("ptr")) {
      type = {.kind = TypeKind::pointer, .space = static_cast<Space>(in_.choice(space_names))};
      in_.expect(',');
      type.element = parse_type(depth + 1);
    } else if (opens("struct")) {
      type.kind = TypeKind::structure;
      comma_list([&] { type.members.push_back({parse_type(depth + 1), number_after('@')}); });
    } else {
      return in_.accept("sampler") ? module_.types.intern({.kind = TypeKind::sampler})
                                   : scalar_type(parse_scalar());
    }
    in_.expect('>');
    return module_.types.intern(type);
  }

  void parse_param() {
    const std::string_view name = value_name();
    Param param{.name = in_.string(),
                .read_only = in_.accept("read_only"),
                .matrix = in_.accept("matrix"),
                .aligned = in_.accept("aligned"),
                .specialised = in_.accept("specialised")};
    in_.expect(':');
    param.value = define(name, parse_type());
    module_.params.push_back(std::move(param));
  }

  [[nodiscard]] Bits parse_constant(DType type, std::string_view digits) const {
    if (digits.starts_with("0x")) return in_.to_number<Bits>(digits.substr(2), 16);
    if (type == DType::f64) return bits_of(type, in_.to_number<double>(digits));
    if (is_float(type)) return bits_of(type, in_.to_number<float>(digits));
    if (!is_signed_integer(type)) return in_.to_number<Bits>(digits);
    const auto value = in_.to_number<std::int64_t>(digits);
    const Bits bits = convert_bits(DType::i64, type, static_cast<Bits>(value));
    if (to_int64(type, bits) != value) in_.refuse(text("{} is no {}", value, to_string(type)));
    return bits;
  }

  /// A constant is read only once the result's type is known.
  void read_immediates(Inst& inst, const std::vector<std::string_view>& words) const {
    for (const std::string_view word : words) {
      const char kind = immediate_kind(inst.op, inst.immediates.size());
      const auto names = immediate_names(kind);
      if (const auto named = std::ranges::find(names, word); named != names.end()) {
        inst.immediates.push_back(static_cast<std::uint64_t>(named - names.begin()));
      } else if (kind == 'c' && inst.results.size() == 1) {
        inst.immediates.push_back(parse_constant(module_.type(inst.result()).scalar, word));
      } else {
        inst.immediates.push_back(in_.to_number<std::uint64_t>(word));
      }
    }
  }

  Op parse_opcode() {
    const std::string_view name = in_.word();
    const auto table = op_table();
    const auto found = std::ranges::find(table, name, &OpInfo::name);
    if (found == table.end()) in_.refuse(text("\"{}\" is no opcode", name));
    return static_cast<Op>(found - table.begin());
  }

  Inst parse_inst(int depth) {
    std::vector<std::string_view> result_names;
    if (in_.peek('%')) {
      comma_list([&] { result_names.push_back(value_name()); });
      in_.expect('=');
    }
    Inst inst{.op = parse_opcode()};
    if (in_.accept('^')) {
      Label& label = labels_[in_.word()];
      if (label == no_label) label = module_.new_label();
      inst.label = label;
    }
    std::vector<std::string_view> immediates;
    if (in_.accept('[')) {
      comma_list([&] { immediates.push_back(in_.word()); });
      in_.expect(']');
    }
    if (in_.on_same_line() && in_.peek('%')) comma_list([&] { inst.operands.push_back(use()); });
    for (const std::string_view name : result_names) {
      in_.expect(inst.results.empty() ? ':' : ',');
      inst.results.push_back(define(name, parse_type()));
    }
    read_immediates(inst, immediates);
    if (in_.accept("at")) {
      inst.line = static_cast<LineId>(module_.lines.size());
      module_.lines.push_back({in_.string(), number_after(':')});
    }
    while (in_.peek('(') || in_.peek('{')) inst.regions.push_back(parse_region(depth + 1));
    return inst;
  }

  Region parse_region(int depth) {
    if (depth > max_depth) in_.refuse(text("regions nest more than {} deep", max_depth));
    Region region;
    if (in_.accept('(')) {
      comma_list([&] {
        const std::string_view name = value_name();
        in_.expect(':');
        region.params.push_back(define(name, parse_type()));
      });
      in_.expect(')');
    }
    in_.expect('{');
    while (!in_.accept('}')) region.body.push_back(parse_inst(depth));
    return region;
  }

  Scanner in_;
  Module module_;
  std::map<std::string_view, ValueId> values_;
  std::map<std::string_view, Label> labels_;
};

}  // namespace

Module parse(std::string_view source) {
  Module module = Parser(source).run();
  verify(module);
  return module;
}

}  // namespace wavekiln::ir
