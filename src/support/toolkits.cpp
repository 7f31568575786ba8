// Folders that do not exist are left for the search to pass over.
#include "support/toolkits.h"

#include "support/host.h"

namespace wavekiln {

std::vector<std::string> toolkit_folders(const std::vector<std::string>& roots) {
#if defined(_WIN32)
  const auto ends = {"/bin/x64", "/bin"};
#else
  const auto ends = {"/lib64", "/lib"};
#endif
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    if (const auto path = root.starts_with('$') ? environment(root.c_str() + 1) : root) {
      for (const char* end : ends) folders.push_back(*path + end);
    }
  }
  return folders;
}

std::vector<std::string> cuda_folders(std::vector<std::string> roots) {
  roots.insert(roots.end(), {"$CUDA_HOME", "$CUDA_PATH", "$CONDA_PREFIX"});
#if !defined(_WIN32)
  roots.insert(roots.end(), {"/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12",
                             "/usr/local/cuda-11", "/opt/cuda"});
#endif
  return toolkit_folders(roots);
}

}  // namespace wavekiln
