#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>
#include "base/clock.h"
#include "base/variables.h"

// Messages are JSON, one object a line. A test program links no JSON library, so both ends use
// this. Bytes above ASCII pass as they are, since a path or a variable need not be UTF-8.
namespace peakgate {

struct JsonNode;

// Writes a message, or reads one. A message type lists its fields once, for both directions, in a
// function `void Map(Codec&, T&)`.
class Codec {
 public:
  using Mapping = void (*)(Codec&, void* message);
  static std::string Write(Mapping map, void* message);
  // Throws BasicError for a line that is no JSON, lacks a field or has one of another type.
  static void Read(std::string_view line, Mapping map, void* message);

  bool reading() const { return node_ != nullptr; }

  template <typename T>
  void Field(const char* key, T& value) {
    Member(key, ValueOf<T>, &value);
  }
  // Writes the message's "type".
  void Type(const char* name);

  void Value(bool& value);
  void Value(double& value);
  void Value(std::int64_t& value);
  void Value(std::string& value);
  void Value(Seconds& value);
  void Value(Variables& value);

  template <typename T>
  void Value(std::vector<T>& list) {
    list.resize(BeginList(list.size()));
    for (std::size_t i = 0; i < list.size(); ++i) Item(i, ValueOf<T>, &list[i]);
    EndList();
  }
  template <typename T>
  void Value(std::optional<T>& value) {
    if (!IsPresent(value.has_value())) return value.reset();
    Value(value ? *value : value.emplace());
  }
  template <typename T>
  void Value(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      auto number = static_cast<std::int64_t>(value);
      Value(number);
      value = static_cast<T>(number);
    } else {
      BeginObject();
      Map(*this, value);
      EndObject();
    }
  }

  template <typename T>
  static void ValueOf(Codec& codec, void* value) {
    codec.Value(*static_cast<T*>(value));
  }

 private:
  void Member(const char* key, Mapping map, void* value);
  void Item(std::size_t index, Mapping map, void* value);
  void Descend(const JsonNode& node, Mapping map, void* value);
  std::size_t BeginList(std::size_t size);
  void EndList();
  void BeginObject();
  void EndObject();
  bool IsPresent(bool when_writing);

  const JsonNode* node_ = nullptr;
  std::string line_;
};

template <typename Message>
std::string Encode(Message message) {
  return Codec::Write(Codec::ValueOf<Message>, &message);
}

template <typename Message>
Message Decode(std::string_view line) {
  Message message;
  Codec::Read(line, Codec::ValueOf<Message>, &message);
  return message;
}

// The "type" of the message in that line.
std::string TypeOf(std::string_view line);

}  // namespace peakgate
