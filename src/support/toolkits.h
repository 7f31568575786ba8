// Where vendors' toolkits keep their libraries, for `LibrarySearch::folders`.
#pragma once

#include <string>
#include <vector>

namespace wavekiln {

/// The library folders under each root. "$NAME" stands for that variable's value, if it is set.
std::vector<std::string> toolkit_folders(const std::vector<std::string>& roots);

/// The same for `roots`, and then for the places where the CUDA toolkit usually is.
std::vector<std::string> cuda_folders(std::vector<std::string> roots = {});

}  // namespace wavekiln
