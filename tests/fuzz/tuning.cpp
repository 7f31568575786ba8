// Text gives choices or a refusal with the file's name, and those choices survive being printed.
#include "fuzz/harness.h"
#include "runtime/tuning_file.h"

namespace wavekiln::fuzz {

void try_input(std::string_view input) {
  const auto choices = unless_refused({ErrorCode::invalid_argument}, "some.json",
                                      [&] { return runtime::parse_choices(input, "some.json"); });
  if (!choices) return;
  ensure(runtime::parse_choices(runtime::print_choices(*choices), "printed") == *choices,
         "what is printed reads back");
}

}  // namespace wavekiln::fuzz
