#include "protocol/codec.h"

#include <cstdlib>
#include "base/strings.h"
#include "protocol/json_line.h"

namespace peakgate {
namespace {

using NodeKind = JsonNode::Kind;

void RequireType(bool holds, const JsonNode& node) {
  if (!holds) RejectMessage(Printf("\"%s\" has the wrong type", Printable(node.key).c_str()));
}

std::string NumberText(double value) {
  std::string text = Printf("%.15g", value);
  // JSON has no word for these, and a user's bad argument must reach the tool to be named.
  if (text.find('n') != std::string::npos) return '"' + text + '"';
  if (ParseNumber(text) != value) text = Printf("%.17g", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

struct TypeField {
  std::string name;
};

void Map(Codec& codec, TypeField& type) { codec.Field("type", type.name); }

}  // namespace

std::string Codec::Write(Mapping map, void* message) {
  Codec codec;
  map(codec, message);
  return codec.line_;
}

void Codec::Read(std::string_view line, Mapping map, void* message) {
  Codec().Descend(ParseJsonLine(line), map, message);
}

void Codec::Descend(const JsonNode& node, Mapping map, void* value) {
  const JsonNode* parent = node_;
  node_ = &node;
  map(*this, value);
  node_ = parent;
}

void Codec::Member(const char* key, Mapping map, void* value) {
  if (!reading()) {
    if (line_.back() != '{') line_ += ',';
    AppendJsonText(key, line_);
    line_ += ':';
    return map(*this, value);
  }
  for (const JsonNode& member : node_->items) {
    if (member.key == key) return Descend(member, map, value);
  }
  RejectMessage(Printf("it lacks \"%s\"", key));
}

void Codec::Item(std::size_t index, Mapping map, void* value) {
  if (reading()) return Descend(node_->items[index], map, value);
  if (index > 0) line_ += ',';
  map(*this, value);
}

void Codec::Type(const char* name) {
  std::string text = name;
  if (!reading()) Field("type", text);
}

std::size_t Codec::BeginList(std::size_t size) {
  if (reading()) {
    RequireType(node_->kind == NodeKind::kList, *node_);
    return node_->items.size();
  }
  line_ += '[';
  return size;
}

void Codec::EndList() {
  if (!reading()) line_ += ']';
}

void Codec::BeginObject() {
  if (reading()) return RequireType(node_->kind == NodeKind::kObject, *node_);
  line_ += '{';
}

void Codec::EndObject() {
  if (!reading()) line_ += '}';
}

bool Codec::IsPresent(bool when_writing) {
  if (reading()) return node_->kind != NodeKind::kWord || node_->text != "null";
  if (!when_writing) line_ += "null";
  return when_writing;
}

void Codec::Value(bool& value) {
  if (!reading()) {
    line_ += value ? "true" : "false";
    return;
  }
  value = node_->text == "true";
  RequireType(node_->kind == NodeKind::kWord && (value || node_->text == "false"), *node_);
}

void Codec::Value(double& value) {
  if (!reading()) {
    line_ += NumberText(value);
  } else if (node_->kind == NodeKind::kText) {
    RequireType(MatchesFilter(node_->text, "inf:?inf:nan:?nan"), *node_);
    value = std::strtod(node_->text.c_str(), nullptr);
  } else {
    const std::optional<double> number = ParseNumber(node_->text);
    RequireType(number.has_value(), *node_);
    value = *number;
  }
}

void Codec::Value(std::int64_t& value) {
  if (!reading()) {
    line_ += std::to_string(value);
    return;
  }
  char* end = nullptr;
  value = std::strtoll(node_->text.c_str(), &end, 10);
  RequireType(node_->kind == NodeKind::kWord && *end == '\0', *node_);
}

void Codec::Value(std::string& value) {
  if (!reading()) return AppendJsonText(value, line_);
  RequireType(node_->kind == NodeKind::kText, *node_);
  value = node_->text;
}

void Codec::Value(Seconds& value) {
  double seconds = value.count();
  Value(seconds);
  value = Seconds(seconds);
}

void Codec::Value(Variables& value) {
  BeginObject();
  if (reading()) {
    for (const JsonNode& member : node_->items) value[member.key] = member.text;
  } else {
    for (auto& [name, text] : value) Field(name.c_str(), text);
  }
  EndObject();
}

std::string TypeOf(std::string_view line) { return Decode<TypeField>(line).name; }

}  // namespace peakgate
