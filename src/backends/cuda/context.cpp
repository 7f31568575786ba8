// The life of a context and its memory.
#include "backends/cuda/context.h"

namespace wavekiln::cuda {

PrimaryContext::PrimaryContext(const Driver& driver, int device)
    : driver_(driver), device_(device) {
  driver.check(driver.retain_context(&handle_, device), "opening the device");
}

PrimaryContext::Current::Current(const PrimaryContext& context) noexcept
    : driver_(context.driver_.push_context(context.handle_) == success ? &context.driver_
                                                                       : nullptr) {}

PrimaryContext::Current::~Current() {
  ContextHandle ours = nullptr;
  if (driver_ != nullptr) driver_->pop_context(&ours);
}

Context::Context(const Driver& loaded, int device, std::uint64_t memory_bytes)
    : streams::Context<PrimaryContext>(loaded, device) {
  const Scope scope(*this);
  if (driver.attribute(device, attribute_memory_pools) == 0) return;
  const PoolProperties properties{.device = device};
  PoolHandle pool = nullptr;
  check(driver.create_pool(&pool, &properties), "creating a memory pool");
  pool_ = own(pool, driver.destroy_pool);
  // By default a pool hands all its free memory back at each wait, and maps it again, slowly.
  std::uint64_t kept = memory_bytes / 8;
  check(driver.set_pool_attribute(pool, pool_release_threshold, &kept), "creating a memory pool");
}

Memory::Memory(Context& context, StreamHandle stream, std::uint64_t bytes)
    : context_(context), stream_(stream) {
  const Driver& driver = context.driver;
  const int status = context.allocate([&] {
    return context.pool() != nullptr
               ? driver.allocate_queued(&address, bytes, context.pool(), stream)
               : driver.allocate(&address, bytes);
  });
  if (status != success) context.check(status, text("allocating {} bytes", bytes));
}

Memory::~Memory() {
  const Context::Scope scope(context_);
  if (context_.pool() != nullptr) {
    context_.driver.free_queued(address, stream_);
  } else {
    context_.driver.wait_for_stream(stream_);
    context_.driver.free(address);
  }
}

}  // namespace wavekiln::cuda
