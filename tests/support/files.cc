#include "support/files.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/process.h"

namespace cpulens::test {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "cpulens-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
  fs::permissions(path_, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
}

TempDir::~TempDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void WriteFile(const std::string& path, const std::string& content) {
  fs::create_directories(fs::path(path).parent_path());
  if (fs::exists(fs::symlink_status(path)) && !fs::is_regular_file(fs::symlink_status(path))) fs::remove(path);
  if (!(std::ofstream(path, std::ios::binary) << content << std::flush))
    throw std::runtime_error("cannot write " + path);
}

void MakeLink(const std::string& path, const std::string& target) {
  fs::create_directories(fs::path(path).parent_path());
  fs::remove(path);
  fs::create_symlink(target, path);
}

std::string ReadFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream content;
  content << file.rdbuf();
  return content.str();
}

std::string DataPath(const std::string& name) { return CPULENS_TEST_DATA "/" + name; }

void UnpackNode(const std::string& name, const std::string& directory) {
  const Finished tar = Run({"tar", "--no-same-owner", "-C", directory, "-xzf", DataPath("nodes/" + name + ".tar.gz")});
  if (tar.status != 0) throw std::runtime_error("cannot unpack " + name + ": " + tar.err);
}

}  // namespace cpulens::test
