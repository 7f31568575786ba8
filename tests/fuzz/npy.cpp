// A file gives an array no larger than itself or a refusal with its name, and that array survives
// being saved.
#include "cli/npy.h"

#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/harness.h"

namespace wavekiln::fuzz {

void try_input(std::string_view input) {
  static const int file = memfd_create("input", 0);
  static const std::string path = text("/dev/fd/{}", file);
  const auto fill = [](std::string_view bytes) {
    ensure(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0 &&
               write(file, bytes.data(), bytes.size()) == std::ssize(bytes),
           "a file in memory can be written");
  };
  fill(input);
  const auto array = unless_refused({ErrorCode::invalid_argument, ErrorCode::limit_exceeded}, path,
                                    [] { return cli::read_npy(path); });
  if (!array) return;
  ensure(array->bytes.size() < input.size() && array->size() == array->shape.elements(),
         "the file holds the elements");
  fill("");
  cli::write_npy(path, *array);
  const cli::Array again = cli::read_npy(path);
  ensure(again.type == array->type && again.shape == array->shape && again.bytes == array->bytes,
         "what is saved reads back");
}

}  // namespace wavekiln::fuzz
