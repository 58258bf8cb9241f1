#include "formats/patch/yaml_text.h"

#include <absl/algorithm/container.h>
#include <yaml.h>

#include <nlohmann/json.hpp>
#include <set>

namespace cpulens {
namespace {

bool IsPlainWord(const std::string& text) {
  static const std::set<std::string> kOtherTypes = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  return !text.empty() && (absl::ascii_isalpha(text[0]) || (text[0] == '_' && absl::ascii_isalpha(text[1]))) &&
         !kOtherTypes.contains(absl::AsciiStrToLower(text)) &&
         absl::c_all_of(text, [](char c) { return absl::ascii_isalnum(c) || absl::StrContains("_-./", c); });
}

int AddYamlScalar(yaml_document_t& document, const std::string& text, bool plain) {
  return yaml_document_add_scalar(&document, nullptr, reinterpret_cast<const yaml_char_t*>(text.data()),
                                  static_cast<int>(text.size()),
                                  plain ? YAML_PLAIN_SCALAR_STYLE : YAML_DOUBLE_QUOTED_SCALAR_STYLE);
}

// Returns the node's id, or 0 for text that is not UTF-8.
int AddYamlNode(yaml_document_t& document, const Json& value) {
  if (value.is_string()) return AddYamlScalar(document, value, IsPlainWord(value));
  if (value.is_primitive()) return AddYamlScalar(document, value.dump(), true);
  const int node = value.is_array() ? yaml_document_add_sequence(&document, nullptr, YAML_BLOCK_SEQUENCE_STYLE)
                                    : yaml_document_add_mapping(&document, nullptr, YAML_BLOCK_MAPPING_STYLE);
  for (const auto& [key, member] : value.items()) {
    const int child = AddYamlNode(document, member);
    if (child == 0) throw std::runtime_error("cannot write YAML");
    if (value.is_array()) {
      yaml_document_append_sequence_item(&document, node, child);
    } else {
      yaml_document_append_mapping_pair(&document, node, AddYamlScalar(document, key, IsPlainWord(key)), child);
    }
  }
  return node;
}

int AppendYaml(void* text, unsigned char* bytes, size_t size) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes), size);
  return 1;
}

}  // namespace

std::string YamlText(const Json& document) {
  yaml_document_t nodes{};
  yaml_document_initialize(&nodes, nullptr, nullptr, nullptr, 1, 1);
  AddYamlNode(nodes, document);
  std::string text;
  yaml_emitter_t emitter{};
  yaml_emitter_initialize(&emitter);
  yaml_emitter_set_output(&emitter, AppendYaml, &text);
  yaml_emitter_set_width(&emitter, -1);
  yaml_emitter_dump(&emitter, &nodes);  // It takes the nodes.
  yaml_emitter_delete(&emitter);
  return text;
}

}  // namespace cpulens
