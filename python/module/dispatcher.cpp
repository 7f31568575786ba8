// The core of `wavekiln.Dispatcher`, whose public face is in `wavekiln._dispatcher`.
#include <wavekiln/dispatcher.h>

#include "host.h"
#include "operation.h"

namespace wavekiln::python {
/// A `wavekiln.ManagedTensor`.
struct ManagedOperand {
  nb::handle object;
};
}  // namespace wavekiln::python

template <>
struct nanobind::detail::type_caster<wavekiln::python::ManagedOperand> {
  NB_TYPE_CASTER(wavekiln::python::ManagedOperand, const_name("wavekiln.ManagedTensor"))  // NOLINT

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.object = source;
    return wavekiln::python::as_tensor(source) == nullptr && hasattr(source, "_operation");
  }
};

namespace wavekiln::python {
namespace {

using DispatcherObject = Held<Dispatcher>;
using ManagedObject = Held<ManagedTensor>;
using Self = const DispatcherObject&;
using Seconds = std::chrono::duration<double>;

std::chrono::milliseconds duration_from(const char* option, double seconds) {
  // The bound keeps a clock's nanoseconds from overflowing.
  if (!(seconds >= 0 && seconds <= 1e9)) refuse(std::string(option) + " takes 0 to 1e9 seconds");
  return std::chrono::round<std::chrono::milliseconds>(Seconds(seconds));
}

nb::object record_of(const DispatchEvent& event) {
  constexpr const char* kinds[] = {"retry", "failover", "returned", "fault", "stranded"};
  return record("DispatchEvent", kinds[static_cast<std::size_t>(event.kind)], event.device,
                event.next_device, event.cause ? exception_of(*event.cause) : nb::none(),
                Seconds(event.delay).count(), text_of(describe(event)));
}

void construct(DispatcherObject* self, std::string_view spec, std::uint32_t tries,
               double first_delay, std::uint32_t max_failures, double failure_window,
               double cool_down, nb::handle on_event) {
  DispatcherOptions options{.tries = tries,
                            .first_delay = duration_from("first_delay", first_delay),
                            .max_failures = max_failures,
                            .failure_window = duration_from("failure_window", failure_window),
                            .cool_down = duration_from("cool_down", cool_down)};
  if (!on_event.is_none()) {
    options.on_event = [listener = keep(on_event)](const DispatchEvent& event) {
      locked([&] { call(listener.get(), record_of(event)); });
    };
  }
  new (self) DispatcherObject(unlocked([&] { return Dispatcher(spec, std::move(options)); }));
}

/// Calls `action` with the elements as a span of their own type.
template <class Result>
Result with_elements(const HostArray& host, const auto& action) {
  const Unlocked guard;
  return with_type(host.type, [&]<class T>(std::type_identity<T>) {
    return action(std::span(reinterpret_cast<const T*>(host.bytes.data()), host.shape.elements()));
  });
}

ManagedObject manage(Self dispatcher, nb::handle data, nb::handle dtype, bool constant) {
  const HostArray host = HostArray::from(data, optional_dtype_from(dtype));
  return ManagedObject(with_elements<ManagedTensor>(host, [&](auto elements) {
    return constant ? dispatcher->constant(elements, host.shape)
                    : dispatcher->checkpointed(elements, host.shape);
  }));
}

/// Whether a callable gives a tensor is known only once it has run, so every step gives one here.
ManagedObject step(Self dispatcher, nb::handle work, const nb::tuple& arguments) {
  std::vector<ManagedTensor> managed;
  for (const nb::handle argument : arguments)
    managed.push_back(*nb::cast<const ManagedObject&>(argument));
  const auto run = [kept = keep(work)](const Device& device, const std::vector<Tensor>& live) {
    std::optional<Tensor> result;
    locked([&] {
      const auto object_of = [](const Tensor& tensor) { return TensorObject(tensor); };
      result = given(
          as_tensor(call(kept.get(), nb::cast(DeviceObject(device)), tuple_of(live, object_of))));
    });
    return result ? *std::move(result) : device.empty(DType::f32, {0});
  };
  return ManagedObject(unlocked([&] { return dispatcher->call(run, managed); }));
}

void prepare(Self dispatcher, const nb::callable& work) {
  const Unlocked guard;
  dispatcher->prepare(
      [&](const Device& device) { locked([&] { call(work, nb::cast(DeviceObject(device))); }); });
}

nb::tuple health(Self dispatcher) {
  return tuple_of(unlocked([&] { return dispatcher->health(); }), [](const DeviceHealth& one) {
    constexpr const char* states[] = {"active", "standby", "resting"};
    return record("DeviceHealth", one.device, states[static_cast<std::size_t>(one.state)],
                  one.recent_failures, text_of(one.last_error));
  });
}

nb::object statistics(Self dispatcher) {
  const DispatcherStatistics all = unlocked([&] { return dispatcher->statistics(); });
  return record("DispatcherStatistics", all.steps, all.commits, all.retries, all.failovers,
                all.returns, all.replayed_steps, all.logged_steps, all.saved_bytes);
}

void bind_managed(nb::module_& module) {
  using Managed = const ManagedObject&;
  nb::class_<ManagedObject>(module, "_Managed", nb::is_final())
      .def_prop_ro("dtype", [](Managed tensor) { return object_of(tensor->dtype()); })
      .def_prop_ro("shape", [](Managed tensor) { return tuple_of(tensor->shape()); })
      .def("read",
           [](Managed tensor, bool committed) {
             const HostArray host = HostArray::empty(tensor->dtype(), tensor->shape());
             unlocked([&] { detail::Access::memory(*tensor).read(host.bytes, committed); });
             return host.to_numpy();
           })
      .def("write", [](Managed tensor, nb::handle data) {
        const HostArray host = HostArray::from(data, tensor->dtype());
        if (host.shape != tensor->shape()) {
          refuse("copy_from: the source is " + to_string(host.shape) + ", but the target is " +
                 to_string(tensor->shape()));
        }
        with_elements<void>(host, [&](auto elements) { tensor->upload(elements); });
      });
}

}  // namespace

void define_step(nb::module_& module, const char* name, bool starts_with_number) {
  const auto as_step = [name](ManagedOperand first, const nb::tuple& leading, const nb::args& rest,
                              const nb::kwargs& options) {
    return call(first.object.attr("_operation"), name, leading + rest, options);
  };
  const char* const text = "The same as a step of the tensors' dispatcher.";
  if (starts_with_number) {
    module.def(
        name,
        [as_step](nb::handle number, ManagedOperand first, const nb::args& rest,
                  const nb::kwargs& options) {
          return as_step(first, nb::make_tuple(number, first.object), rest, options);
        },
        text);
  } else {
    module.def(
        name,
        [as_step](ManagedOperand first, const nb::args& rest, const nb::kwargs& options) {
          return as_step(first, nb::make_tuple(first.object), rest, options);
        },
        text);
  }
}

void bind_dispatcher(nb::module_& module) {
  bind_managed(module);
  nb::class_<DispatcherObject>(module, "_Dispatcher", nb::is_final())
      .def("__init__", construct, "spec"_a, "tries"_a, "first_delay"_a, "max_failures"_a,
           "failure_window"_a, "cool_down"_a, "on_event"_a.none())
      .def("manage", manage, "data"_a, "dtype"_a.none(), "constant"_a)
      .def("scratch",
           [](Self dispatcher, nb::handle lengths, nb::handle dtype) {
             const Shape shape = integers_from(lengths);
             const DType type = dtype_from(dtype);
             return ManagedObject(unlocked([&] { return dispatcher->scratch(type, shape); }));
           })
      .def("step", step)
      .def("commit", [](Self dispatcher) { unlocked([&] { dispatcher->commit(); }); })
      .def("roll_back", [](Self dispatcher) { unlocked([&] { dispatcher->roll_back(); }); })
      .def("synchronize", [](Self dispatcher) { unlocked([&] { dispatcher->synchronize(); }); })
      .def("prepare", prepare)
      .def("device_info",
           [](Self dispatcher) {
             return python::record_of(unlocked([&] { return dispatcher->device_info(); }));
           })
      .def("health", health)
      .def("statistics", statistics);
}

}  // namespace wavekiln::python
