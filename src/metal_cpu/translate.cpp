#include "metal_cpu/translate.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "lockstep/tokens.h"
#include "support/error.h"

namespace wavekiln::metal_cpu {
namespace {

using lockstep::Definition;
using lockstep::Tokens;

bool is_among(std::string_view token, std::initializer_list<std::string_view> list) {
  return std::ranges::find(list, token) != list.end();
}

bool is_space(std::string_view token) {
  return is_among(token, {"device", "constant", "threadgroup", "thread"});
}

/// `float4` gives `float` and 4.
std::pair<std::string_view, int> split_vector(std::string_view type) {
  if (type.empty() || type.back() < '2' || type.back() > '4') return {type, 1};
  return {type.substr(0, type.size() - 1), type.back() - '0'};
}

/// What each attribute stands for inside an entry, with {0} for the axis.
const std::map<std::string_view, std::string_view>& positions() {
  static const std::map<std::string_view, std::string_view> all = {
      {"thread_position_in_grid",
       "the_state.group_id[{0}] * the_words[3 + {0}] + the_thread->local_id[{0}]"},
      {"threads_per_grid", "the_words[{0}]"},
      {"thread_position_in_threadgroup", "the_thread->local_id[{0}]"},
      {"threads_per_threadgroup", "the_state.group_size[{0}]"},
      {"dispatch_threads_per_threadgroup", "the_words[3 + {0}]"},
      {"threadgroup_position_in_grid", "the_state.group_id[{0}]"},
      {"threadgroups_per_grid", "the_state.group_count[{0}]"},
      {"thread_index_in_threadgroup", "the_thread->index"},
      {"thread_index_in_simdgroup", "the_thread->lane"},
      {"simdgroup_index_in_threadgroup", "the_thread->subgroup"},
      {"threads_per_simdgroup", "the_state.subgroup_size"},
      {"thread_execution_width", "the_state.subgroup_size"},
      {"simdgroups_per_threadgroup",
       "(the_state.group_size[0] * the_state.group_size[1] * the_state.group_size[2] - 1)"
       " / the_state.subgroup_size + 1"},
  };
  return all;
}

constexpr std::uint64_t no_index = UINT64_MAX;

class Translator {
 public:
  explicit Translator(std::string_view source)
      : source_(source), scanned_(lockstep::scan(source)), code_(scanned_.code), edits_(source) {}

  Translation run() {
    for (const Tokens& line : scanned_.directives) {
      if (line[1] == "include" && line[2] == "<" && line[3].starts_with("metal_")) {
        edits_.replace(line[0], line[line.size() - 1], "");
      }
      if (line[1] == "pragma" && line[2] == "METAL")
        edits_.replace(line[0], line[line.size() - 1], "");
    }
    check_words();
    for (const Definition& function : find_definitions(code_)) {
      if (function.last == code_.size()) refuse(function.body, "this brace is never closed");
      bool is_kernel = false;
      for (std::size_t i = function.first; i < function.name; ++i)
        is_kernel |= code_[i] == "kernel";
      if (is_kernel) add_kernel(function);
      for (std::size_t i = function.body; i < function.last; ++i) {
        if (code_[i] == "threadgroup") place_if_storage(i, is_kernel);
      }
    }
    return {edits_.apply(), std::move(kernels_)};
  }

 private:
  /// What is being made for one kernel.
  struct Entry {
    std::vector<std::string> arguments;
    std::vector<std::string> numbers;  ///< Those that `reflect` reads.
    int dimensions = 0;
  };

  [[noreturn]] void refuse(std::size_t token, const std::string& why) const {
    const char* const at = code_[std::min(token, code_.size() - 1)].begin();
    fail(ErrorCode::compile_failed, "program_source:{}: error: {}",
         1 + std::count(source_.begin(), at, '\n'), why);
  }

  [[nodiscard]] std::string spell(std::size_t begin, std::size_t end) const {
    std::string spelling;
    for (std::size_t i = begin; i < end; ++i) {
      if (i > begin && code_[i - 1].end() != code_[i].begin()) spelling += ' ';
      spelling += code_[i];
    }
    return spelling;
  }

  [[nodiscard]] bool opens_attribute(std::size_t i) const {
    return code_[i] == "[" && code_[i + 1] == "[";
  }

  void check_words() {
    std::set<std::string_view> types = {"bool", "char",  "uchar", "short",  "ushort", "int", "uint",
                                        "long", "ulong", "half",  "bfloat", "float",  "void"};
    for (std::size_t i = 0; i < code_.size(); ++i) {
      const std::string_view token = code_[i];
      if (!lockstep::is_name(token)) continue;
      if (is_among(token, {"double", "goto", "new", "register", "virtual", "try", "throw"})) {
        refuse(i, text("'{}' is not supported in Metal", token));
      }
      if (token == "long" && code_[i + 1] == "long")
        refuse(i, "'long long' is not supported in Metal");
      if (is_among(token, {"vertex", "fragment"}) && is_among(code_[i - 1], {"", ";", "}"})) {
        refuse(i, "this library runs only kernel functions");
      }
      if (token == "using" && code_[i + 2] == "=" && code_[i + 4] == ";" &&
          types.contains(split_vector(code_[i + 3]).first)) {
        types.insert(code_[i + 1]);
      }
      if (!is_among(code_[i + 1], {"*", "&"})) continue;
      if (!types.contains(token) && !types.contains(split_vector(token).first)) continue;
      std::size_t before = i - 1;
      while (is_among(code_[before], {"const", "volatile", "signed", "unsigned"})) --before;
      if (code_[before] == ")" && code_[before - 3] == "coherent") continue;
      if (!is_space(code_[before]) && !defines(code_[before])) {
        refuse(i, "a pointer or reference type must have an explicit address space");
      }
    }
  }

  [[nodiscard]] bool defines(std::string_view macro) const {
    return std::ranges::any_of(scanned_.directives, [&](const Tokens& line) {
      return line[1] == "define" && line[2] == macro;
    });
  }

  void add_kernel(const Definition& function) {
    if (code_[function.first] == "template") {
      refuse(function.first, "this library takes no templates of kernels");
    }
    if (code_[function.name - 1] != "void") refuse(function.name, "a kernel must return void");
    Kernel& kernel = kernels_.emplace_back(Kernel{std::string(code_[function.name])});
    Entry entry{.numbers{"0"}};
    for (std::size_t i = function.first; i < function.name; ++i) {
      if (code_[i] == "kernel") edits_.replace(code_[i], code_[i], "");
      if (code_[i] == "host_name") refuse(i, "this library does not know the attribute host_name");
      if (code_[i] == "max_total_threads_per_threadgroup") {
        entry.numbers[0] = spell(i + 1, code_.closing(i + 1) + 1);
      }
    }
    const std::size_t close = code_.closing(function.parameters);
    for (std::size_t begin = function.parameters + 1, i = begin; begin < close; ++i) {
      if (i >= close || code_[i] == ",") {
        add_parameter(kernel, entry, begin, std::min(i, close));
        begin = i + 1;
      } else if (is_among(code_[i], {"(", "[", "<"})) {
        i = code_.closing(i);
      }
    }
    if (kernel.bindings.size() > Arguments().addresses.size()) {
      refuse(function.name, "the kernel has more parameters than there are indices");
    }
    std::string numbers;
    for (const std::string& number : entry.numbers) numbers += text("*out++ = {}; ", number);
    edits_.after(
        code_[function.last],
        text(" extern \"C\" void {}(const void* arguments) {{"
             " const ulong* const the_words = (const ulong*)arguments;"
             " auto& the_state = metal::internal::lockstep_state;"
             " const auto* const the_thread = metal::internal::self(); {}({}); }}"
             " extern \"C\" void wavekiln_describe_{}(const void* arguments) {{"
             " ulong* out = (ulong*)arguments; {}}}",
             kernel.entry(), kernel.name, join(entry.arguments, ", "), kernel.name, numbers));
  }

  void add_parameter(Kernel& kernel, Entry& entry, std::size_t begin, std::size_t end) {
    std::size_t attribute = begin;
    while (attribute < end && !opens_attribute(attribute)) ++attribute;
    const std::string_view role = attribute < end ? code_[attribute + 2] : "";
    const std::size_t name = attribute - 1;
    std::size_t mark = name;
    while (mark > begin && !is_among(code_[mark], {"*", "&"})) --mark;
    if (mark == begin) return add_position(entry, name, role);

    std::optional<Space> space;
    for (std::size_t i = begin; i < mark; ++i) {
      if (code_[i] == "device") space = Space::device;
      if (code_[i] == "constant") space = Space::constant;
      if (code_[i] == "threadgroup") space = Space::threadgroup;
    }
    if (!space) refuse(name, "a kernel's pointers lead to device, constant or threadgroup memory");
    if (!role.empty() && role != (space == Space::threadgroup ? "threadgroup" : "buffer")) {
      refuse(name, text("the attribute '{}' does not suit '{}'", role, spell(begin, attribute)));
    }
    const std::string element = spell(begin, mark);
    const bool indexed = !role.empty() && code_[attribute + 3] == "(";
    const bool is_void = code_[mark - 1] == "void";
    entry.numbers.push_back(indexed ? spell(attribute + 3, code_.closing(attribute + 3) + 1)
                                    : "-1");
    entry.numbers.push_back(is_void ? "0" : text("sizeof({})", element));
    entry.numbers.push_back(is_void ? "1" : text("alignof({})", element));
    entry.arguments.push_back(text("{}({}*)the_words[{}]", code_[mark] == "&" ? "*" : "", element,
                                   offsetof(Arguments, addresses) / 8 + kernel.bindings.size()));
    kernel.bindings.push_back({std::string(code_[name]), *space});
  }

  void add_position(Entry& entry, std::size_t name, std::string_view role) const {
    const auto found = positions().find(role);
    if (found == positions().end()) {
      refuse(name, text("'{}' is no pointer or reference, and has no attribute of a thread's "
                        "position that this library knows",
                        code_[name]));
    }
    const bool has_axes = found->second.find("{0}") != std::string_view::npos;
    const std::string_view type = code_[name - 1];
    const auto [element, count] = split_vector(type);
    const bool is_uint = type == "unsigned" || (type == "int" && code_[name - 2] == "unsigned") ||
                         type == "uint32_t";
    if ((!is_uint && !is_among(element, {"uint", "ushort"})) || (count > (has_axes ? 3 : 1))) {
      refuse(name, text("the type '{}' is not valid for the attribute '{}'", type, role));
    }
    if (has_axes && entry.dimensions != 0 && entry.dimensions != count) {
      refuse(name, "a kernel's positions and sizes must all have the same number of components");
    }
    if (has_axes) entry.dimensions = count;
    std::vector<std::string> axes;
    for (int axis = 0; axis < count; ++axis) {
      axes.push_back(format_arguments(found->second, fmt::make_format_args(axis)));
    }
    entry.arguments.push_back(text("{}({})", is_uint ? "uint" : type, join(axes, ", ")));
  }

  /// OpenCL's own __local variables may stand only at the top of its own kernels. So they become
  /// the members of a struct in the entry's section, and their names references to those.
  void place_if_storage(std::size_t keyword, bool in_kernel) {
    std::size_t first = keyword;
    while (!is_among(code_[first - 1], {";", "{", "}"})) --first;
    for (std::size_t i = first; i < keyword; ++i) {
      if (is_among(code_[i], {"alignas", "__attribute__"})) {
        i = code_.closing(i + 1);
      } else if (!lockstep::is_name(code_[i]) || is_among(code_[i], {"using", "typedef"})) {
        return;
      }
    }
    const std::size_t last = code_.find(";", keyword);
    if (last == code_.size()) return;
    std::vector<std::string_view> names;
    for (std::size_t i = keyword + 1; i < last; ++i) {
      if (is_among(code_[i], {"*", "&"})) return;
      if (code_[i] == "=") refuse(i, "a threadgroup variable cannot have an initialiser");
      if (is_among(code_[i], {"[", "<", "("})) {
        i = code_.closing(i);
      } else if (is_among(code_[i + 1], {"[", ",", ";"})) {
        names.push_back(code_[i]);
      }
    }
    if (!in_kernel) refuse(keyword, "only a kernel function may declare a threadgroup variable");
    const std::string type = text("Threadgroup_{}", keyword);
    std::string rest = text(
        " }}; static char memory_of_{0}[sizeof({0})] __attribute__((used, "
        "aligned(alignof({0})), section(\"shared.{1}\")));",
        type, kernels_.back().entry());
    for (const std::string_view name : names) {
      rest += text(" auto& {1} = ((threadgroup {0}*)(ulong)memory_of_{0})->{1};", type, name);
    }
    edits_.before(code_[first], text("struct {} {{ ", type));
    edits_.replace(code_[keyword], code_[keyword], "");
    edits_.after(code_[last], rest);
  }

  std::string_view source_;
  lockstep::Scanned scanned_;
  const Tokens& code_;
  lockstep::Edits edits_;
  std::vector<Kernel> kernels_;
};

}  // namespace

Translation translate(std::string_view source) { return Translator(source).run(); }

std::vector<Kernel> reflect(lockstep::Program& program, std::vector<Kernel> kernels) {
  std::erase_if(kernels, [&](const Kernel& kernel) { return !program.has(kernel.entry()); });
  for (Kernel& kernel : kernels) {
    std::vector<std::uint64_t> numbers(1 + 3 * kernel.bindings.size());
    program.run("wavekiln_describe_" + kernel.name, {}, numbers.data());
    auto next = numbers.begin();
    kernel.max_threads = *next++;
    std::array<std::set<std::uint64_t>, 2> taken;  // Buffers, and threadgroup memory.
    for (Binding& binding : kernel.bindings) {
      binding.index = *next++;
      binding.element_bytes = *next++;
      binding.alignment = *next++;
    }
    // Those without an index get the first that is free.
    for (const bool given : {true, false}) {
      for (Binding& binding : kernel.bindings) {
        std::set<std::uint64_t>& table = taken[binding.space == Space::threadgroup ? 1 : 0];
        if ((binding.index != no_index) != given) continue;
        if (!given) binding.index = 0;
        while (!given && table.contains(binding.index)) ++binding.index;
        if (binding.index < table_entries && table.insert(binding.index).second) continue;
        fail(ErrorCode::compile_failed, "program_source: error: index {} of '{}' in '{}' is {}",
             binding.index, binding.name, kernel.name,
             binding.index < table_entries ? "already taken" : "not between 0 and 30");
      }
    }
  }
  return kernels;
}

}  // namespace wavekiln::metal_cpu
