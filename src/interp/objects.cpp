// A launch's buffers and variables, and the instructions that touch each.
#include <algorithm>

#include "interp/workgroup.h"
#include "support/error.h"

namespace wavekiln::interp {

using namespace ir;

namespace {

/// Fresh variables hold this, a NaN in every float type.
constexpr std::byte unwritten{0xFF};

}  // namespace

void Workgroup::declare_objects(std::span<const Argument> arguments,
                                std::span<const Argument> reachable) {
  const auto object_for = [](const Argument& argument) {
    return Object{.memory = argument.memory,
                  .start = argument.start,
                  .size = argument.memory.size() - argument.start,
                  .initialised = argument.initialised,
                  .by_address = argument.by_address};
  };
  for (const Argument& buffer : reachable) reachable_[buffer.bits] = object_for(buffer);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ValueId pointer = module_.params[i].value;
    if (module_.type(pointer).kind != TypeKind::pointer) continue;
    object_of_[pointer] = &objects_.emplace_back(object_for(arguments[i]));
    std::fill_n(slot(pointer), threads_, arguments[i].start);
  }
  for_each_inst(module_.body, [&](const Inst& inst) {
    if (inst.op != Op::variable) return;
    const Type& pointer = module_.type(inst.result());
    Object& variable = objects_.emplace_back();
    object_of_[inst.result()] = &variable;
    variable.size = module_.types.size_of(pointer.element);
    const std::uint64_t padded = round_up(variable.size, 8);
    const bool shared = pointer.space == Space::shared;
    variable.thread_stride = shared ? 0 : padded;
    variable.owned.resize(shared ? padded : padded * threads_);
    variable.owned_initialised = Initialised(variable.owned.size());
    variable.memory = variable.owned;
    variable.initialised = &variable.owned_initialised;
  });
  declare_sites();
  if (sites_.size() > Event::most_sites) {
    fail(ErrorCode::limit_exceeded, "{}: it has {} memory accesses, and the checker follows {}",
         module_.name, sites_.size(), Event::most_sites);
  }
  watch_for_races();
}

void Workgroup::declare_sites() {
  const Site* last_store = nullptr;
  const auto continues_run = [&](const Site& site) {
    const bool shared = module_.type(site.access.object).space == Space::shared;
    return last_store != nullptr && last_store->inst->line == site.inst->line &&
           (shared ? module_.type(last_store->access.object).space == Space::shared
                   : last_store->object->memory.data() == site.object->memory.data() &&
                         last_store->object->start == site.object->start);
  };
  for_each_inst(module_.body, [&](const Inst& inst) {
    // Each store of a run may have a bounds check of its own.
    const bool checks = inst.op == Op::if_ || inst.op == Op::exit || inst.op == Op::fail;
    if (inst.op != Op::store && !checks && info(inst.op).effect != Effect::pure)
      last_store = nullptr;
    if (!is_access(inst.op)) return;
    const Access access = describe_access(module_, definitions_, inst);
    const auto number = static_cast<std::uint32_t>(sites_.size());
    Site& site =
        sites_.emplace_back(Site{&inst, number, access, object_of_.get(access.object), number});
    site_of_[&inst] = &site;
    if (inst.op != Op::store) return;
    if (continues_run(site)) site.run = last_store->run;
    last_store = &site;
  });
}

/// Parameters that name one buffer share a detector, and memory that nothing writes has none.
void Workgroup::watch_for_races() {
  struct Use {
    std::size_t granule = sizeof(Bits);
    bool written = false;
    RaceDetector* detector = nullptr;
  };
  std::map<const std::byte*, Use> uses;
  const auto for_each_object = [&](const std::function<void(const Site&, Object&)>& visit) {
    for (const Site& site : sites_) {
      if (!site.object->by_address) {
        visit(site, *site.object);
        continue;
      }
      for (auto& [address, buffer] : reachable_) visit(site, buffer);
    }
  };
  for_each_object([&](const Site& site, Object& object) {
    Use& use = uses[object.memory.data()];
    use.granule = std::min(use.granule, size_of(accessed_type(module_, *site.inst).scalar));
    use.written |= site.inst->op != Op::load;
  });
  for_each_object([&](const Site& site, Object& object) {
    const Space space = module_.type(site.access.object).space;
    Use& use = uses[object.memory.data()];
    if (space == Space::thread || !use.written) return;
    if (use.detector == nullptr) {
      use.detector = &detectors_.emplace_back(orderings_[space == Space::shared ? 0 : 1],
                                              object.memory, use.granule, module_.subgroup_size);
    }
    object.races = use.detector;
  });
}

std::string Workgroup::place_of(const Site& site, std::uint64_t offset) const {
  if (object_of_.get(site.access.object)->by_address) {
    return text("byte {} of {}", offset - site.object->start,
                object_name(module_, definitions_, site.access.object));
  }
  return place_words(site.access, object_name(module_, definitions_, site.access.object),
                     offset - site.object->start);
}

void Workgroup::forget_contents(Object& variable, const Threads& active) {
  for (const std::uint32_t thread : active) {
    const std::uint64_t start = thread * variable.thread_stride;
    std::ranges::fill(variable.memory.subspan(start, variable.size), unwritten);
    variable.initialised->set_range(start, variable.size, false);
    if (variable.thread_stride == 0) break;
    variable.taints.erase(variable.taints.lower_bound(start),
                          variable.taints.lower_bound(start + variable.size));
  }
}

}  // namespace wavekiln::interp
