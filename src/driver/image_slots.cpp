// A descriptor holds its states by value, so those of one that is not used may outlive its objects.
#include "driver/image_slots.h"

#include "driver/descriptor_table.h"

namespace wavekiln::driver {

ImageSlots::ImageSlots(const spirv::reader::Translation& read, const SetLayouts& layouts) {
  const auto slot_at = [&](const spirv::reader::DescriptorPlace& place) {
    const auto binding = std::ranges::find_if(read.description.bindings, [&](const auto& one) {
      return one.set == place[0] && one.binding == place[1];
    });
    return Slot(layouts, *binding, place[2]);
  };
  for (const auto& [place, state] : read.images_used.views) views_[place] = slot_at(place);
  for (const auto& [place, state] : read.images_used.samplers) samplers_[place] = slot_at(place);
  for (const auto& [place, states] : read.images_used.tables) tables_[place] = slot_at(place);
}

ImageSlots::States ImageSlots::states_in(const Bindings& bindings) const {
  States states;
  for (const auto& [place, slot] : views_) {
    const auto lock = slot.hold(bindings);
    states.views[place] = slot.in(bindings).view.state;
  }
  for (const auto& [place, slot] : samplers_) {
    const auto lock = slot.hold(bindings);
    states.samplers[place] = slot.in(bindings).sampler.state;
  }
  for (const auto& [place, slot] : tables_) {
    const auto lock = slot.hold(bindings);
    states.tables[place] = slot.table_in(bindings).states();
  }
  return states;
}

bool ImageSlots::have(const States& states, const Bindings& bindings) const {
  const auto same_view = [&](const auto& slot, const auto& state) {
    const auto lock = slot.second.hold(bindings);
    return slot.second.in(bindings).view.state == state.second;
  };
  const auto same_sampler = [&](const auto& slot, const auto& state) {
    const auto lock = slot.second.hold(bindings);
    return slot.second.in(bindings).sampler.state == state.second;
  };
  const auto same_table = [&](const auto& slot, const auto& listed) {
    const auto lock = slot.second.hold(bindings);
    return slot.second.table_in(bindings).states() == listed.second;
  };
  return std::ranges::equal(views_, states.views, same_view) &&
         std::ranges::equal(samplers_, states.samplers, same_sampler) &&
         std::ranges::equal(tables_, states.tables, same_table);
}

}  // namespace wavekiln::driver
