// `print` and `WK_ASSERT`. Host values are formatted at once, so only device values travel, and
// outside a kernel the message is whole already.
#include <wavekiln/debug.h>

#include <cstring>

#include "dsl/tracer.h"
#include "ir/message.h"
#include "support/printout.h"

namespace wavekiln::detail {
namespace {

using namespace ir;

struct Message {
  std::string text;  ///< As in ir/message.h.
  Values operands;
};

std::string format_one(const ir::Field& field, const MessageValue& value) {
  return format_message(std::array<MessagePiece, 2>{{{{}, field}, {}}}, {&value, 1});
}

void append_value(Message& message, const ir::Field& field, const Shown& shown, Location where) {
  std::vector<std::string> parts;
  if (shown.value.trace != 0) {
    dsl::Step step(where);
    const ValueId value = step.take(shown.value);
    format_one(field, {step.type(value).scalar});  // Throws if the field does not suit.
    for (std::uint32_t i = 0; i < step.type(value).width(); ++i) {
      message.operands.push_back(step.extract(value, i));
      parts.push_back(to_message(field));
    }
  } else if (shown.scalars != nullptr) {
    const std::size_t size = size_of(shown.type);
    for (std::size_t i = 0; i < shown.count; ++i) {
      MessageValue value{shown.type};
      std::memcpy(&value.bits, static_cast<const std::byte*>(shown.scalars) + i * size, size);
      parts.push_back(format_one(field, value));
    }
  } else {
    if (field.type != 0 || field.precision) {
      fail(ErrorCode::invalid_argument, "{} does not suit a string", to_message(field));
    }
    parts.push_back(escape_message(field.left ? text("{:<{}}", shown.string, field.width)
                                              : text("{:>{}}", shown.string, field.width)));
  }
  message.text += parts.size() == 1 ? parts[0] : text("({})", join(parts, ", "));
}

Message compose(Format format, std::initializer_list<Shown> values) try {
  const std::vector<MessagePiece> pieces = parse_message(format.text);
  if (pieces.size() != values.size() + 1) {
    fail(ErrorCode::invalid_argument, R"("{}" takes {} values, not {})", format.text,
         pieces.size() - 1, values.size());
  }
  Message message;
  const Shown* value = values.begin();
  for (const auto& [literal, field] : pieces) {
    message.text += escape_message(literal);
    if (field) append_value(message, *field, *value++, format.where);
  }
  return message;
} catch (const Error& error) {
  if (error.where().line != 0) throw;
  if (dsl::Tracer::current() != nullptr) dsl::Step(format.where).refuse("{}", error.what());
  throw_error(error.code(), error.what(), {format.where.file_name(), format.where.line()});
}

void record_message(Op op, Message message, Location where) {
  dsl::Step step(where);
  step.emit_void(op, std::move(message.operands), {step.module().texts.size()});
  step.module().texts.push_back(std::move(message.text));
}

std::string whole_text(const Message& message) { return parse_message(message.text)[0].literal; }

}  // namespace

void print_line(Format format, std::initializer_list<Shown> values) {
  const Message message = compose(format, values);
  if (dsl::Tracer::current() != nullptr) return record_message(Op::print, message, format.where);
  Printout output;
  output.add_line(whole_text(message));
  output.show();
}

void fail_assertion(Format source, std::string_view format, std::initializer_list<Shown> values) {
  Message message = compose({format, source.where}, values);
  message.text = text("assertion failed: {}{}{}", escape_message(source.text),
                      format.empty() ? "" : ": ", message.text);
  if (dsl::Tracer::current() != nullptr) return record_message(Op::fail, message, source.where);
  throw_error(ErrorCode::kernel_fault, whole_text(message),
              {source.where.file_name(), source.where.line()});
}

}  // namespace wavekiln::detail
